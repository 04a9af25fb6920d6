//! `kubectl get` output instead of a cluster.

mod documents;
mod dump;

use std::{
    ffi::OsStr,
    fs::File,
    path::{Path, PathBuf},
};

pub use self::dump::Dump;

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FileError {
    path: PathBuf,
    cause: String,
}

impl Dump {
    /// Reads a file, the `.yaml`, `.yml` and `.json` files below a folder, or with `-` standard input.
    pub fn read_path(&mut self, path: &Path) -> Result<(), FileError> {
        let failed = |path: &Path, cause| FileError { path: path.into(), cause };
        let mut documents = 0;
        if path == "-" {
            let path = Path::new("standard input");
            documents = self.read(std::io::stdin().lock(), false, None).map_err(|cause| failed(path, cause))?;
        } else {
            let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
            for entry in
                walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
            {
                let entry = entry.map_err(|e| {
                    failed(e.path().unwrap_or(path), e.io_error().map_or(e.to_string(), ToString::to_string))
                })?;
                let extension = entry.path().extension().and_then(OsStr::to_str).map(str::to_lowercase);
                let is_yaml = matches!(extension.as_deref(), Some("yaml" | "yml"));
                if !entry.file_type().is_dir()
                    && (entry.depth() == 0 || is_yaml || extension.as_deref() == Some("json"))
                {
                    documents += self.read_file(entry.path(), is_yaml).map_err(|cause| failed(entry.path(), cause))?;
                }
            }
        }
        // A `kubectl get` that failed leaves an empty file, which must not pass for a clean cluster.
        if documents == 0 { Err(failed(path, "no YAML or JSON document found".into())) } else { Ok(()) }
    }

    fn read_file(&mut self, path: &Path, is_yaml: bool) -> Result<usize, String> {
        let file = File::open(path).map_err(|error| error.to_string())?;
        let size = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        self.read(file, is_yaml, size)
    }

    pub fn read(&mut self, input: impl std::io::Read, is_yaml: bool, size: Option<u64>) -> Result<usize, String> {
        documents::read(input, is_yaml, size, &mut |object| self.add(&object))
    }
}
