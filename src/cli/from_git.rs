//! The flags with which a command reads a checkout.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish};

use crate::{
    plan::{PlanOptions, TOOLS_RENDERER},
    render::Proposed,
};

#[derive(clap::Args)]
pub struct GitFlags {
    /// Use no cluster, but work it out from what was applied to start it: a file, a folder or a chart; can be repeated
    #[arg(long = "from-git", value_name = "PATH", conflicts_with = "files")]
    pub roots: Vec<PathBuf>,
    /// Another address by which managers know this repository, or the oci:// artifact that it is published as; can be repeated
    #[arg(long = "repo", value_name = "URL")]
    repositories: Vec<String>,
    /// Download charts, artifacts and other repositories with your own credentials; only from addresses that are in use already, or that `plan.fetchFrom` allows
    #[arg(long)]
    fetch: bool,
}

impl GitFlags {
    /// The work tree, merged into the default branch.
    pub fn proposed<'a>(&'a self, folder: Option<&'a Path>) -> Proposed<'a> {
        Proposed {
            folder: folder.unwrap_or(Path::new(".")),
            base: None,
            head: None,
            repositories: &self.repositories,
            names_the_branch_later: !self.roots.is_empty(),
        }
    }

    /// Their spinner is drawn on standard error if that is a terminal, and goes with them.
    pub fn options(&self) -> PlanOptions {
        let progress = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        progress.enable_steady_tick(Duration::from_millis(100));
        PlanOptions { may_fetch: self.fetch, renderer: TOOLS_RENDERER, progress }
    }
}
