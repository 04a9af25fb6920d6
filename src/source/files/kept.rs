//! An object's JSON, until a command asks for it. Few are asked for, so whatever can be read again stays in its file.

use std::{
    borrow::Cow,
    fs::File,
    hash::BuildHasher,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
    sync::Arc,
};

pub enum KeptJson {
    InMemory(Box<str>),
    InFile { path: Arc<Path>, offset: u64, length: usize, hash: u64 },
}

impl KeptJson {
    pub fn in_memory(json: impl Into<String>) -> Self {
        Self::InMemory(json.into().into())
    }

    pub fn in_file(path: &Arc<Path>, offset: u64, json: &str) -> Self {
        Self::InFile { path: Arc::clone(path), offset, length: json.len(), hash: hash_of(json.as_bytes()) }
    }

    /// It fails if the file no longer holds this very text.
    pub fn read(&self) -> io::Result<Cow<'_, [u8]>> {
        match self {
            Self::InMemory(json) => Ok(json.as_bytes().into()),
            Self::InFile { path, offset, length, hash } => {
                let mut file = File::open(path)?;
                let mut json = vec![0; *length];
                file.seek(SeekFrom::Start(*offset))?;
                file.read_exact(&mut json)?;
                if hash_of(&json) == *hash { Ok(json.into()) } else { Err(io::Error::other("the file has changed")) }
            }
        }
    }
}

fn hash_of(json: &[u8]) -> u64 {
    foldhash::quality::FixedState::default().hash_one(json)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_text_is_read_again_only_while_its_file_still_holds_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, r#"["é", {"a": 1}]"#).unwrap();
        let kept = KeptJson::in_file(&file.path().into(), 7, r#"{"a": 1}"#);
        assert_eq!(*kept.read().unwrap(), *br#"{"a": 1}"#);

        for changed in [r#"["é", {"a": 2}]"#, ""] {
            fs::write(&file, changed).unwrap();
            assert!(kept.read().is_err());
        }
        file.close().unwrap();
        assert!(kept.read().is_err());
    }
}
