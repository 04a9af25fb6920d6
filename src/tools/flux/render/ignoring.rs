//! What source-controller leaves out of an artifact. Unlike in Git, the last rule that matches a file or any folder
//! above it decides.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::render::{Failure, Files, Rendered, paths};

const IGNORE_FILE: &str = ".sourceignore";
/// What is left out until a repository has a pattern of its own, as far as it could be taken for a manifest.
const DEFAULTS: &str = ".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\ncloudbuild.yaml\n\
    codeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n.sops.yaml\n.flux.yaml";

/// In the order in which they are read.
pub struct IgnoreRules(Vec<RuleFile>);

struct RuleFile {
    /// What the paths that it applies to begin with.
    prefix: String,
    lines: Vec<String>,
    patterns: Gitignore,
}

impl IgnoreRules {
    /// `of_the_spec` comes after the repository's own files.
    pub fn of(files: &Files, is_checked_out: &dyn Fn(&str) -> bool, of_the_spec: &str) -> Rendered<Self> {
        let mut all = Vec::new();
        for path in files.named(IGNORE_FILE).iter().filter(|path| is_checked_out(path)) {
            all.push(RuleFile::of(paths::parent(path), &String::from_utf8_lossy(&files.read(path)?))?);
        }
        all.sort_by_key(|file| file.prefix.len());
        all.push(RuleFile::of("", of_the_spec)?);
        if all.iter().all(|file| file.patterns.is_empty()) {
            all.push(RuleFile::of("", DEFAULTS)?);
        }
        Ok(Self(all))
    }

    pub fn ignore(&self, path: &str, is_folder: bool) -> bool {
        self.0.iter().rev().find_map(|file| file.ignores(path.strip_prefix(&file.prefix)?, is_folder)).unwrap_or(false)
    }
}

impl RuleFile {
    fn of(folder: &str, text: &str) -> Rendered<Self> {
        let mut builder = GitignoreBuilder::new("");
        let lines = Vec::from_iter(text.lines().map(|line| line.trim_end().to_owned()));
        for line in &lines {
            builder.add_line(None, line).map_err(Failure::not_rendered)?;
        }
        Ok(Self { prefix: paths::child(folder, ""), patterns: builder.build().map_err(Failure::not_rendered)?, lines })
    }

    /// `None` if no rule matches.
    fn ignores(&self, path: &str, is_folder: bool) -> Option<bool> {
        let folders = paths::ancestors(path).map(|folder| (folder, true));
        let steps = folders.chain([(path, is_folder)]).filter(|(step, _)| !step.is_empty());
        let matching = steps.filter_map(|(step, is_folder)| self.patterns.matched(step, is_folder).inner().copied());
        let last = matching.max_by_key(|rule| self.lines.iter().rposition(|line| line == rule.original()))?;
        Some(!last.is_whitelist())
    }
}
