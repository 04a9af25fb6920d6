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
    io::{self, Read, Seek},
    path::{Path, PathBuf},
    sync::Arc,
};

use self::finder::Found;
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
            let documents = documents::read(io::stdin(), false, None, &mut |found| self.add(found?, None));
            documents.and_then(require_a_document).map_err(failed)
        } else if path.is_dir() {
            self.read_folder(path)
        } else {
            let failed = |cause| FileError { path: path.into(), cause };
            read_file(path, |found, file| self.add(found?, file)).and_then(require_a_document).map_err(failed)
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
        let mut has_object = false;
        let mut other = None;
        let documents = read_file(path, |found, file| {
            match found {
                Ok(object) => has_object = self.add(object, file).map(|()| true)?,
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

/// `each` is given the path too, if what was found can be read from there again.
fn read_file(
    path: &Path,
    mut each: impl FnMut(Found, Option<&Arc<Path>>) -> Result<(), String>,
) -> Result<usize, String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    let size = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
    // A pipe can't be read twice. Text after a byte order mark is converted, so its offsets aren't the file's.
    let is_readable_again = size.is_some() && !has_byte_order_mark(&file).map_err(|error| error.to_string())?;
    let kept_in = is_readable_again.then(|| Arc::from(path));
    documents::read(file, has_extension(path, &["yaml", "yml"]), size, &mut |found| each(found, kept_in.as_ref()))
}

fn has_byte_order_mark(mut file: &File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(3).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(encoding_rs::Encoding::for_bom(&start).is_some())
}
