//! Local Git repositories.

use std::{collections::BTreeMap, fs, path::Path};

use serde_json::Value;

use super::{process::run, programs::isolated};

#[track_caller]
pub fn git(repository: &Path, arguments: &[&str]) -> String {
    let mut git = isolated("git");
    git.current_dir(repository)
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env_remove("GIT_DIR")
        .env_remove("GIT_INDEX_FILE");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
    // These repositories last for one test, and thousands are made.
    run(git.args(["-c", "maintenance.auto=false", "-c", "core.fsync=none"]).args(arguments))
}

/// Makes a folder a repository, if it isn't one, and commits all that it holds.
pub fn commit_all(repository: &Path) {
    if !repository.join(".git").exists() {
        git(repository, &["init", "-q", "-b", "main", "--template="]);
    }
    git(repository, &["add", "-A"]);
    git(repository, &["commit", "-q", "--allow-empty", "-m", "change"]);
}

/// Makes these files all that a work tree holds.
pub fn write_files(repository: &Path, files: &BTreeMap<String, String>) {
    fs::create_dir_all(repository).unwrap();
    for path in
        fs::read_dir(repository).unwrap().map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with(".git"))
    {
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }
    for (path, content) in files.iter() {
        write_file(repository, path, content);
    }
}

pub fn write_file(repository: &Path, path: &str, content: &str) {
    let path = repository.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// As one file of manifests.
pub fn yaml<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    objects.into_iter().map(|object| format!("---\n{}", serde_saphyr::to_string(object).unwrap())).collect()
}
