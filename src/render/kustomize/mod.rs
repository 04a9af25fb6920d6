//! `kustomize build`, on just the files that a kustomization names.
//!
//! Kustomize would fetch any address and read any folder. So the `walk` checks each file that can name others, and
//! stages it as it was parsed, which leaves no room for two parsers to read it differently. Whatever is `remote`, and
//! each of its `charts`, is handed over as a local file. A part that can't be had is left out; `partial` has what then
//! changes. A long list of plain manifests is built in `batches`.

mod batches;
mod charts;
mod keys;
mod partial;
mod plugins;
mod remote;
mod walk;

use serde_json::Value;

pub(super) use self::remote::repositories_in;
use self::{
    batches::build_in_batches,
    walk::{Folder, Walk},
};
use super::{
    failure::{Failure, Rendered},
    files::Files,
    manifests::{self, in_file},
    paths,
    source_reader::SourceReader,
    stage::StagedFiles,
};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// Where the source's own files are staged.
const ROOT: &str = "tree";

/// A folder's kustomization, if it has one.
pub fn kustomization_in(files: &Files, folder: &str) -> Rendered<Option<Value>> {
    let mut found = Vec::new();
    for path in FILE_NAMES.map(|name| paths::child(folder, name)) {
        found.extend(files.try_read(&path)?.map(|content| in_file(&path, manifests::mapping(&content))));
    }
    if found.len() > 1 {
        return Err(Failure::fails(format!("`{folder}` has more than one kustomization file")));
    }
    found.pop().transpose()
}

/// What a manager's installation lets Kustomize do.
#[derive(Clone, Default)]
pub struct BuildOptions {
    /// A kustomization may name files outside its own folder.
    pub is_unrestricted: bool,
    pub inflates_charts: bool,
    /// For those charts. Each overrides the cluster's.
    pub kube_version: Option<String>,
    pub api_versions: Option<Vec<String>>,
}

/// One build. `kustomization` stands in for the folder's own, so a tool may have edited or generated it.
pub struct Build<'a> {
    pub files: &'a Files<'a>,
    pub folder: &'a str,
    pub kustomization: Value,
    pub options: BuildOptions,
}

impl Build<'_> {
    /// Returns YAML. The reader is told of each part that is missing from it.
    pub fn run(self, reader: &SourceReader) -> Rendered<Vec<u8>> {
        let mut walk = Walk::new(reader, &self.options);
        let parts = walk.top(&Folder::top(self.files, self.folder), self.kustomization);
        let stage = walk.finish(!parts.is_empty())?;
        let folder = paths::join(ROOT, self.folder)?;
        let built = match build_in_batches(&stage, &folder, |batch| build(reader, batch, ".", false)) {
            Some(built) => Ok(built),
            None => build(reader, &stage, &folder, self.options.is_unrestricted),
        };
        reader.without_parts(parts, built)
    }
}

/// Notes all that a folder's kustomization refers to, for a program that may build it. `false` if it has none.
pub fn note_references(reader: &SourceReader, files: &Files, folder: &str) -> bool {
    let Ok(Some(kustomization)) = kustomization_in(files, folder) else { return false };
    let options = BuildOptions { inflates_charts: true, ..BuildOptions::default() };
    let dry_reader = reader.dry_copy();
    Walk::new(&dry_reader, &options).top(&Folder::top(files, folder), kustomization);
    true
}

/// Applies a kustomization's patches and images to manifests.
pub fn transform(reader: &SourceReader, objects: &[Value], mut kustomization: Value) -> Rendered<Vec<Value>> {
    let only_file = Files::holding("all.yaml", manifests::stream(objects));
    kustomization["resources"] = ["all.yaml"].into();
    let build = Build { files: &only_file, folder: "", kustomization, options: BuildOptions::default() };
    manifests::parse(&build.run(reader)?)
}

fn build(reader: &SourceReader, stage: &StagedFiles, folder: &str, is_unrestricted: bool) -> Rendered<Vec<u8>> {
    let restrictor = if is_unrestricted { "LoadRestrictionsNone" } else { "LoadRestrictionsRootOnly" };
    let arguments = [folder.into(), format!("--load-restrictor={restrictor}")];
    reader.run_one_of(&[["kustomize", "build"], ["kubectl", "kustomize"]], &arguments, stage)
}
