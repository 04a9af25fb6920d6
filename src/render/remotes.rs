//! A checkout's remotes, and the addresses by which managers may know it.

use super::git::Git;

pub struct Remotes {
    /// `origin` first.
    pub names: Vec<String>,
    /// That of the first, as it is configured.
    pub first_address: Option<String>,
    /// Each as it is configured, and as `insteadOf` rewrites it.
    pub addresses: Vec<String>,
}

impl Remotes {
    pub fn of(git: &Git) -> anyhow::Result<Self> {
        // Lines of `NAME ADDRESS (fetch)` and `NAME ADDRESS (push)`.
        let rewritten = git.run(&["remote", "--verbose"])?;
        // Lines of `remote.NAME.url ADDRESS`. Git fails if there is none.
        let configured = git.run(&["config", "--get-regexp", r"^remote\..*\.url$"]).unwrap_or_default();

        let mut names: Vec<String> = words_at(0, &rewritten).collect();
        names.dedup();
        names.sort_by_key(|name| name != "origin");
        let first_address = names.first().and_then(|name| {
            let key = format!("remote.{name}.url ");
            configured.lines().rev().find_map(|line| line.strip_prefix(&key)).map(Into::into)
        });
        let addresses = words_at(1, &configured).chain(words_at(1, &rewritten)).collect();
        Ok(Self { names, first_address, addresses })
    }
}

fn words_at(column: usize, lines: &str) -> impl Iterator<Item = String> {
    lines.lines().filter_map(move |line| line.split_whitespace().nth(column)).map(Into::into)
}
