//! A tool's version, from its image's tag or from the settings.

/// Major, minor and patch. A pre-release counts as its release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// Takes `3.4`, `v3.4.1` and `v3.4.1-rc1`.
    pub fn parse(text: &str) -> Option<Self> {
        let release = text.trim().trim_start_matches('v').split(['-', '+']).next()?;
        let numbers: Vec<u32> = release.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        match numbers[..] {
            [major, minor] => Some(Self(major, minor, 0)),
            [major, minor, patch] => Some(Self(major, minor, patch)),
            _ => None,
        }
    }

    /// `None` for an image that has only a digest, or a tag such as `latest`.
    pub fn of_image(image: &str) -> Option<Self> {
        let without_digest = image.split('@').next()?;
        let (_, tag) = without_digest.rsplit('/').next()?.split_once(':')?;
        Self::parse(tag)
    }
}

impl TryFrom<String> for Version {
    type Error = &'static str;
    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("it takes a version such as 3.4.1")
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[rstest::rstest]
    #[case("example.com:5000/argocd:v3.5.1", Some(Version(3, 5, 1)))]
    #[case("argocd:3.4.0-debian-12-r1@sha256:0123", Some(Version(3, 4, 0)))]
    #[case("example.com:5000/argocd", None)]
    #[case("argocd@sha256:0123", None)]
    #[case("argocd:latest", None)]
    #[case("argocd:20260101", None)]
    fn an_image_tells_its_version_only_by_a_plain_tag(#[case] image: &str, #[case] expected: Option<Version>) {
        assert_eq!(Version::of_image(image), expected);
    }
}
