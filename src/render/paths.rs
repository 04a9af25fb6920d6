//! Paths within a tree: relative to its root, with slashes, and empty for the root itself.

use super::failure::{Failure, Rendered};

/// `path` as seen from `folder`, without `.` and `..`.
pub fn join(folder: &str, path: &str) -> Rendered<String> {
    let leaves = || Failure::not_rendered(format!("`{path}` leads out of the repository"));
    if path.starts_with('/') {
        return Err(leaves());
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop().ok_or_else(leaves)?,
            name => parts.push(name),
        }
    }
    Ok(parts.join("/"))
}

pub fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// The folders above a path, the nearest first and the root last.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// How `folder` refers to `path`.
pub fn relative(folder: &str, path: &str) -> String {
    let depth = folder.split('/').filter(|part| !part.is_empty()).count();
    format!("./{}{path}", "../".repeat(depth))
}

pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
}

/// Markdown, a picture or a licence.
pub fn is_documentation(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let stem = name.strip_suffix(".txt").unwrap_or(&name);
    has_extension(&name, &["md", "markdown", "png", "jpg", "jpeg", "gif", "svg", "webp", "ico"])
        || ["license", "licence", "license-mit", "license-apache", "copying", "notice", "readme", "codeowners"]
            .contains(&stem)
}

/// Whether it is taken to change nothing for a manager that can't be rendered: documentation, or a pipeline's own file.
pub fn is_inert(path: &str) -> bool {
    let top = path.split('/').next().unwrap_or_default();
    let of_pipelines = [
        ".github",
        ".gitlab",
        ".gitlab-ci.yml",
        ".gitea",
        ".forgejo",
        ".circleci",
        ".buildkite",
        ".woodpecker",
        ".woodpecker.yml",
        ".drone.yml",
        ".travis.yml",
        "Jenkinsfile",
        "azure-pipelines.yml",
        "bitbucket-pipelines.yml",
    ];
    is_documentation(path) || of_pipelines.contains(&top)
}

#[cfg(test)]
mod tests {
    #[rstest::rstest]
    #[case("a/b", "../c/./d/", Some("a/c/d"))]
    #[case("", ".", Some(""))]
    #[case("a", "../..", None)]
    #[case("a", "../../a/b", None)]
    #[case("a", "/etc/passwd", None)]
    fn a_path_stays_in_the_tree(#[case] folder: &str, #[case] path: &str, #[case] expected: Option<&str>) {
        assert_eq!(super::join(folder, path).ok().as_deref(), expected);
    }
}
