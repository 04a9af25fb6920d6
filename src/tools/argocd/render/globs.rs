//! Argo CD's four dialects of globs, each put into ours.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobMatcher};
use regex::{Captures, Regex};

use crate::render::{Failure, Rendered};

static STARS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\*+").expect("it is valid"));
static CLASS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[([^\]]+)\]").expect("it is valid"));
/// One range, or a list without any.
static GOBWAS_CLASS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^!?([^\^]-.|[^-]+)$").expect("it is valid"));

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// A folder's `include` and `exclude`. Stars cross slashes, and only `!` negates a class.
    Gobwas,
    /// A generator's folders. Stars stop at slashes, braces are plain, and only `^` negates a class.
    PathMatch,
    /// A generator's files by default. Stars cross slashes, and braces are plain.
    Pathspec,
    /// Values files, and a generator's files with the new globbing. Only `**` crosses slashes.
    Doublestar,
}

pub fn compile(dialect: Dialect, given: &str) -> Rendered<GlobMatcher> {
    let not_known = || Failure::not_rendered(format!("what the glob `{given}` matches isn't known"));
    if dialect == Dialect::Gobwas && CLASS.captures_iter(given).any(|class| !GOBWAS_CLASS.is_match(&class[1])) {
        return Err(not_known());
    }
    // At a class's start we would take this character for a negation, and that dialect doesn't. So it goes to the end.
    let no_negation = match dialect {
        Dialect::Gobwas => "^",
        Dialect::PathMatch => "!",
        Dialect::Pathspec | Dialect::Doublestar => "",
    };
    let reordered = |class: &Captures| match class[1].strip_prefix(no_negation) {
        Some(rest) => format!("[{rest}{no_negation}]"),
        None => class[0].to_owned(),
    };
    let mut glob = CLASS.replace_all(given, reordered).into_owned();
    if dialect != Dialect::Doublestar {
        glob = STARS.replace_all(&glob, "*").into_owned();
    }
    if [Dialect::PathMatch, Dialect::Pathspec].contains(&dialect) {
        glob = glob.replace('{', r"\{").replace('}', r"\}");
    }
    let stops_at_slashes = [Dialect::PathMatch, Dialect::Doublestar].contains(&dialect);
    let built = GlobBuilder::new(&glob)
        .literal_separator(stops_at_slashes)
        .empty_alternates(true)
        .backslash_escape(true)
        .build();
    built.map(|glob| glob.compile_matcher()).map_err(|_| not_known())
}

/// The order in which a walk meets files: `a/b.yaml` comes before `a.yaml`.
pub fn sort_as_walked(paths: &mut [impl AsRef<str>]) {
    paths.sort_by(|a, b| a.as_ref().split('/').cmp(b.as_ref().split('/')));
}

#[cfg(test)]
mod tests {
    use super::{Dialect, Dialect::*, compile};

    #[rstest::rstest]
    #[case(Gobwas, "**/*.yaml", "a/b/c.yaml", "c.yaml")]
    #[case(Gobwas, "{,*/}old-*", "old-a", "new-a")]
    #[case(Gobwas, "[^_]*", "_a", "a")]
    #[case(Gobwas, "[!_]*", "a", "_a")]
    #[case(PathMatch, "teams/{a,b}", "teams/{a,b}", "teams/a")]
    #[case(PathMatch, "teams/**", "teams/a", "teams/a/b")]
    #[case(PathMatch, "[!a]*", "a1", "b1")]
    #[case(PathMatch, "[^a]*", "b1", "a1")]
    #[case(Pathspec, "a/*.json", "a/b/c.json", "b/c.json")]
    #[case(Pathspec, "*.{json,yaml}", "a.{json,yaml}", "a.json")]
    #[case(Doublestar, "a/*.json", "a/c.json", "a/b/c.json")]
    #[case(Doublestar, "a/**/*.{json,yaml}", "a/c.yaml", "b/c.yaml")]
    fn each_dialect_matches_as_its_library_does(
        #[case] dialect: Dialect,
        #[case] glob: &str,
        #[case] yes: &str,
        #[case] no: &str,
    ) {
        let glob = compile(dialect, glob).unwrap();
        assert_eq!((glob.is_match(yes), glob.is_match(no)), (true, false));
    }

    #[test]
    fn a_class_that_gobwas_reads_otherwise_is_not_rendered() {
        assert!(compile(Gobwas, "[a-zA-Z]*").is_err());
    }
}
