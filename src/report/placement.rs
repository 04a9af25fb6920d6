//! Where a subject's report lives, and its name.

use sha2::{Digest, Sha256};

use crate::{
    index::Index,
    model::{ClusterKind, LOCAL, Marks, Membership, Name, ObjectId, ReadStatus, Subject, kinds},
    tools::tool_of,
    verdict::Settled,
};

/// A report's namespace and name. The cluster report has no namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ReportKey {
    pub namespace: Name,
    pub name: Name,
}

impl ReportKey {
    pub fn of(metadata: &kube::core::ObjectMeta) -> Self {
        let name = |text: &Option<String>| Name::from(text.as_deref().unwrap_or_default());
        Self { namespace: name(&metadata.namespace), name: name(&metadata.name) }
    }

    pub fn cluster() -> Self {
        Self { namespace: Name::default(), name: "cluster".into() }
    }
}

/// Chooses each report's namespace and name.
#[derive(Clone, Default)]
pub struct ReportNamer {
    /// Where a report goes if its subject's namespace can't hold it.
    pub own_namespace: Name,
    /// From `--report-namespace`.
    pub gather_in: Option<Name>,
    /// From `--report-placement destination`.
    pub prefers_destination: bool,
}

const MAX_NAME: usize = 253;

/// The namespace that a subject is in, or is.
pub fn subject_namespace(subject: &Subject) -> Name {
    if *subject.kind() == *kinds::NAMESPACE { subject.name().into() } else { subject.namespace().clone() }
}

/// The namespace of this cluster that a manager deploys to; empty if there is none. A remote one's namesake may be
/// another team's.
pub fn destination(index: &Index, subject: &Subject, Settled { headline, findings, .. }: &Settled) -> Name {
    if let Some(destination) = &headline.destination {
        let target = tool_of(subject.kind()).and_then(|tool| tool.target(subject, destination, &index.settings));
        return if target.is_some_and(|target| target == *LOCAL) {
            destination.namespace.clone()
        } else {
            Name::default()
        };
    }
    let was_never_seen = headline.membership == Some(Membership::Gone) && headline.last_known.is_none();
    let mut places =
        findings.iter().map(|published| &published.finding.object).map(|id| (id.cluster(), id.namespace()));
    match places.next() {
        Some(first) if was_never_seen && *first.0 == *LOCAL && places.all(|other| other == first) => first.1.clone(),
        _ => Name::default(),
    }
}

impl ReportNamer {
    /// `current` is where the report is now, which settles what a gap in Namespaces leaves open. `is_taken` says whether
    /// another subject's report has a key.
    pub fn place(
        &self,
        index: &Index,
        subject: &Subject,
        destination: &Name,
        current: Option<&ReportKey>,
        is_taken: impl Fn(&ReportKey) -> bool,
    ) -> ReportKey {
        if *subject == ObjectId::cluster_report() {
            return ReportKey::cluster();
        }
        let subject_namespace = subject_namespace(subject);
        let at = ClusterKind::local(&kinds::NAMESPACE);
        let is_usable = |name: &&Name| match index.facts(&at.id("", name)) {
            Some(namespace) => !namespace.is(Marks::DELETING),
            None if name.is_empty() || index.evidence_status(&at, "") == ReadStatus::Read => false,
            None => current.is_none_or(|key| key.namespace == **name),
        };
        let usable =
            self.prefers_destination.then_some(destination).into_iter().chain([&subject_namespace]).find(is_usable);
        let namespace = self.gather_in.as_ref().or(usable).unwrap_or(&self.own_namespace);
        let at_home = *namespace == subject_namespace && subject.is_local();
        // Anyone can choose a manager's name so that its report's name is another's, so there must always be a next.
        let mut keys = (0..)
            .map(|attempt| ReportKey { namespace: namespace.clone(), name: (*name(subject, at_home, attempt)).into() });
        keys.find(|key| !is_taken(key)).expect("only so many keys are taken")
    }
}

fn name(subject: &Subject, at_home: bool, attempt: u32) -> String {
    let plain = format!("{}-{}", subject.kind().name().to_lowercase(), subject.name());
    let is_valid_part = |part: &str| {
        !part.is_empty()
            && part.trim_matches('-') == part
            && part.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    let is_valid = plain.split('.').all(is_valid_part);
    if at_home && attempt == 0 && is_valid && plain.len() <= MAX_NAME {
        return plain;
    }
    let mend = |c: char| if c.is_ascii_alphanumeric() || is_valid && c == '.' { c.to_ascii_lowercase() } else { '-' };
    let stem: String = plain.chars().map(mend).take(MAX_NAME - 9).collect();
    let cluster = if subject.is_local() { String::new() } else { format!("{}/", subject.cluster()) };
    let kind = subject.kind();
    let namespace = subject.namespace();
    let salt = if attempt == 0 { String::new() } else { format!("/{attempt}") };
    let hash =
        Sha256::digest(format!("{cluster}{}/{}/{namespace}/{}{salt}", kind.group(), kind.name(), subject.name()));
    format!("{}-{:08x}", stem.trim_matches(['-', '.']), u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The suffixes are from `printf argoproj.io/Application/argocd/NAME | sha256sum`.
    #[rstest::rstest]
    #[case("shop", true, "application-shop")]
    #[case("shop.v2", true, "application-shop.v2")]
    #[case("shop", false, "application-shop-149ffbe4")]
    #[case("Shop:é", true, "application-shop-ca795a23")]
    fn names(#[case] subject: &str, #[case] at_home: bool, #[case] expected: &str) {
        assert_eq!(
            name(
                &ClusterKind::local(&crate::model::Kind::new("argoproj.io", "Application")).id("argocd", subject),
                at_home,
                0
            ),
            expected
        );
    }

    #[test]
    fn long_names_are_cut_and_stay_apart() {
        let [a, b] = ["a", "b"].map(|end| {
            name(
                &ClusterKind::local(&crate::model::Kind::new("argoproj.io", "Application"))
                    .id("x", &("n".repeat(252) + end)),
                true,
                0,
            )
        });
        assert_eq!((a.len(), b.len()), (253, 253));
        assert_ne!(a, b);
    }
}
