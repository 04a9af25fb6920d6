//! Local Git repositories.

use std::path::Path;

use super::{process::run, programs::isolated};

#[track_caller]
pub fn git(repository: &Path, arguments: &[&str]) -> String {
    let mut git = isolated("git");
    git.current_dir(repository)
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env_remove("GIT_DIR")
        .env_remove("GIT_INDEX_FILE");
    run(git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(arguments))
}

/// Makes a folder a repository, if it isn't one, and commits all that it holds.
pub fn commit_all(repository: &Path) {
    for arguments in [&["init", "-q"][..], &["add", "-A"], &["commit", "-q", "--allow-empty", "-m", "change"]] {
        git(repository, arguments);
    }
}
