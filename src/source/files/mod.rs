//! `kubectl get` output instead of a cluster.

mod details;
mod documents;
mod dump;
mod finder;
mod json;
mod kept;
mod yaml;

use std::{
    fs::File,
    path::{Path, PathBuf},
};

pub use self::{
    details::FileDetails,
    dump::{Depth, Dump, Loaded},
};
use crate::model::text::printable;

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FileError {
    path: PathBuf,
    cause: String,
}

impl Dump {
    /// Reads a file, the `.yaml`, `.yml` and `.json` files below a folder, or with `-` standard input.
    pub fn read_path(&mut self, path: &Path) -> Result<(), FileError> {
        if path == "-" {
            let failed = |cause| FileError { path: "standard input".into(), cause };
            let documents = documents::read(std::io::stdin(), false, None, &mut |found| self.add(found?, None));
            documents.and_then(require_a_document).map_err(failed)
        } else if path.is_dir() {
            self.read_folder(path)
        } else {
            let failed = |cause| FileError { path: path.into(), cause };
            let file = kept::if_readable_again(path);
            read_file(path, &mut |found| self.add(found?, file.as_ref())).and_then(require_a_document).map_err(failed)
        }
    }

    fn read_folder(&mut self, folder: &Path) -> Result<(), FileError> {
        let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        for entry in
            walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            let entry = entry.map_err(|error| FileError {
                path: error.path().unwrap_or(folder).into(),
                cause: error.io_error().map_or(error.to_string(), ToString::to_string),
            })?;
            if !entry.file_type().is_dir() && has_extension(entry.path(), &["yaml", "yml", "json"]) {
                self.read_in_folder(entry.path()).map_err(|cause| FileError { path: entry.path().into(), cause })?;
            }
        }
        Ok(())
    }

    /// A support bundle holds other JSON and YAML too. But a file that doesn't parse, or that mixes objects with
    /// something else, may hide objects, which would then look missing.
    fn read_in_folder(&mut self, path: &Path) -> Result<(), String> {
        let file = kept::if_readable_again(path);
        let mut has_object = false;
        let mut other = None;
        let documents = read_file(path, &mut |found| {
            match found {
                Ok(object) => has_object = self.add(object, file.as_ref()).map(|()| true)?,
                Err(cause) => other = Some(cause),
            }
            if has_object && let Some(cause) = other.take() { Err(cause) } else { Ok(()) }
        })?;
        if documents == 0 || other.is_some() {
            tracing::warn!("{} holds no Kubernetes object, so it is skipped", printable(&path.to_string_lossy()));
        }
        Ok(())
    }
}

/// A `kubectl get` that failed leaves an empty file, which must not pass for a clean cluster.
fn require_a_document(documents: usize) -> Result<(), String> {
    if documents == 0 { Err("no YAML or JSON document found".into()) } else { Ok(()) }
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|extension| known.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

fn read_file(path: &Path, each: documents::Each) -> Result<usize, String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    let size = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
    documents::read(file, has_extension(path, &["yaml", "yml"]), size, each)
}
