//! Turns a commit's files into manifests. It knows Git, Kustomize and Helm, and no manager.
//!
//! A pull request is untrusted, so no renderer sees the checkout. A `tree` is read from Git's objects, through `files`,
//! which notes its `reads`. What a renderer needs is checked, and copied to a `stage` of its own, where the `program`
//! runs within limits. A tool does all this through a `source_reader`.

mod branches;
pub mod chart;
mod checkout;
pub mod child;
mod copies;
mod download;
mod failure;
pub mod fields;
mod files;
mod git;
mod hash;
pub mod jsonnet;
pub mod kustomize;
mod manifest_files;
pub mod manifests;
mod parts;
pub mod paths;
mod private_folder;
mod program;
mod reads;
mod remotes;
pub mod repository;
mod schemas;
mod source_reader;
mod stage;
pub mod template;
mod tree;
mod values;
mod yaml;

pub use checkout::{Checkout, Proposed};
pub use copies::FileCopies;
pub use download::{AllowedRepositories, Download, Fetcher, Package};
pub use failure::{Failure, Rendered, try_all};
pub use files::{Files, Located};
pub use manifest_files::ManifestFiles;
pub use parts::MissingPart;
pub use private_folder::remove_folders_on_signal;
pub use reads::{Reads, ReleaseInputs};
pub use source_reader::{Edit, GitView, RenderInputs, Side, SourceReader};
pub use values::{Data, STAND_IN, Values, has_stand_in};
pub use yaml::YamlBudget;
