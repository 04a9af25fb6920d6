//! Follows a kustomization's references, and stages what they name.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{
    BuildOptions, FILE_NAMES, ROOT,
    keys::{self, Referent},
    kustomization_in,
    partial::{self, MissingBelow},
    remote::{Remote, is_remote},
};
use crate::render::{
    failure::{Failure, Rendered},
    files::{Files, Located},
    hash::sha256,
    manifests::{append, string},
    parts::MissingPart,
    paths,
    source_reader::SourceReader,
    stage::StagedFiles,
};

const MAX_DEPTH: usize = 64;
const MAX_REMOTES: usize = 200;

/// The folder of one kustomization.
#[derive(Clone)]
pub struct Folder<'f> {
    pub files: &'f Files<'f>,
    pub path: String,
    /// Where those files are staged.
    root: String,
    /// The namespace that it, or the nearest kustomization above it, gives.
    pub namespace: String,
    depth: usize,
}

impl<'f> Folder<'f> {
    pub fn top(files: &'f Files<'f>, path: &str) -> Self {
        Self { files, path: path.into(), root: ROOT.into(), namespace: String::new(), depth: 0 }
    }

    fn staged(&self, path: &str) -> String {
        paths::child(&self.root, path)
    }

    /// The folder itself, in the stage.
    pub fn stage_path(&self) -> String {
        self.staged(&self.path).trim_end_matches('/').into()
    }

    pub fn local(&self, reference: &str) -> Rendered<String> {
        if is_remote(reference) {
            return Err(Failure::not_rendered("its kustomization has a remote reference where none is fetched"));
        }
        paths::join(&self.path, reference)
    }
}

/// It goes on after a failure, so that all the inputs are known.
pub struct Walk<'a> {
    pub reader: &'a SourceReader<'a>,
    pub options: &'a BuildOptions,
    pub stage: StagedFiles,
    /// By their folders in the stage. They are staged last, since a missing part changes them.
    kustomizations: BTreeMap<String, Value>,
    walked: BTreeMap<String, MissingBelow>,
    remotes: usize,
    failure: Option<Failure>,
}

impl<'a> Walk<'a> {
    pub fn new(reader: &'a SourceReader<'a>, options: &'a BuildOptions) -> Self {
        Self {
            reader,
            options,
            stage: StagedFiles::default(),
            kustomizations: BTreeMap::new(),
            walked: BTreeMap::new(),
            remotes: 0,
            failure: None,
        }
    }

    /// Returns the parts that can't be had.
    pub fn top(&mut self, folder: &Folder, kustomization: Value) -> Vec<MissingPart> {
        self.kustomization(folder, kustomization).parts
    }

    /// The files to build with, or the first failure.
    pub fn finish(mut self, is_partial: bool) -> Rendered<StagedFiles> {
        self.failure.map_or(Ok(()), Err)?;
        for (folder, mut kustomization) in self.kustomizations {
            if is_partial {
                partial::tolerate_missing_objects(&mut kustomization, &folder, &mut self.stage)?;
            }
            self.stage.put(paths::child(&folder, FILE_NAMES[0]), kustomization.to_string().into())?;
        }
        Ok(self.stage)
    }

    fn note(&mut self, result: Rendered<()>) {
        self.failure = self.failure.take().or(result.err());
    }

    fn kustomization(&mut self, folder: &Folder, kustomization: Value) -> MissingBelow {
        let mut kustomization = keys::with_folded_keys(kustomization);
        let own_namespace = Some(string(&kustomization["namespace"])).filter(|name| !name.is_empty());
        let folder = &Folder { namespace: own_namespace.unwrap_or(&folder.namespace).into(), ..folder.clone() };
        let mut missing = MissingBelow::default();
        // Kustomize reports a circle.
        self.walked.insert(folder.stage_path(), MissingBelow::default());
        let inflated = self.inflate_charts(folder, &mut kustomization, &mut missing);
        self.follow(folder, Referent::Unknown, &mut kustomization, &mut missing);
        let result = inflated.map(|files| append(&mut kustomization, "resources", files.into_iter().map(Value::from)));
        self.note(result);
        missing.add_renamings_by(&kustomization, &folder.stage_path(), &self.stage);
        self.kustomizations.insert(folder.stage_path(), kustomization);
        self.walked.insert(folder.stage_path(), missing.clone());
        missing
    }

    /// Stages what a value refers to, at any depth. A reference to a part that can't be had is taken out of its list.
    pub fn follow(&mut self, folder: &Folder, referent: Referent, value: &mut Value, missing: &mut MissingBelow) {
        match value {
            _ if referent == Referent::Nothing => {}
            Value::Array(items) => items.retain_mut(|item| {
                let was_given = !item.is_null();
                self.follow(folder, referent, item, missing);
                !was_given || !item.is_null()
            }),
            Value::Object(fields) => {
                for (key, value) in fields.iter_mut() {
                    self.follow(folder, keys::referent_of(key), value, missing);
                }
            }
            Value::String(text) if referent != Referent::Unknown => {
                match self.reference(folder, referent, text, missing) {
                    Ok(staged) => *value = staged.into(),
                    Err(failure) => self.note(Err(failure)),
                }
            }
            _ => {}
        }
    }

    /// Returns what stands for it in the stage; `None` if it is left out.
    fn reference(
        &mut self,
        folder: &Folder,
        referent: Referent,
        reference: &str,
        missing: &mut MissingBelow,
    ) -> Rendered<Option<String>> {
        if folder.depth > MAX_DEPTH {
            return Err(Failure::not_rendered("its kustomizations are nested too deeply"));
        }
        match referent {
            Referent::Resource | Referent::Component if is_remote(reference) => {
                match self.remote_resource(folder, referent, reference, missing) {
                    Err(RemoteFailure::OutOfReach(cause)) => missing.add(MissingPart::new(reference, cause)),
                    Err(RemoteFailure::Within(failure)) => return Err(failure),
                    Ok(staged) => return Ok(Some(staged)),
                }
                Ok(None)
            }
            Referent::Resource | Referent::Component => self.resource(folder, referent, reference, missing).map(Some),
            Referent::Generator | Referent::Transformer => self.plugins(folder, referent, reference, missing),
            Referent::Patch if keys::is_inline_patch(reference) => Ok(Some(reference.into())),
            Referent::KeyedFile if reference.contains('=') => {
                let (key, path) = reference.split_once('=').unwrap_or_default();
                Ok(Some(format!("{key}={}", self.file(folder, path)?)))
            }
            _ => self.file(folder, reference).map(Some),
        }
    }

    fn resource(
        &mut self,
        from: &Folder,
        referent: Referent,
        reference: &str,
        missing: &mut MissingBelow,
    ) -> Rendered<String> {
        let path = from.local(reference)?;
        match from.files.locate(&path)? {
            Some(Located::File(_)) => self.copy(from, &path).map(|()| reference.into()),
            // A link's folder is staged where it really is, since its own references start from there.
            Some(Located::Folder(real)) => self.base(from, Folder { path: real, ..from.clone() }, referent, missing),
            None => Err(Failure::fails(format!("its kustomization names `{path}`, which doesn't exist"))),
        }
    }

    fn base(
        &mut self,
        from: &Folder,
        mut base: Folder,
        referent: Referent,
        missing: &mut MissingBelow,
    ) -> Rendered<String> {
        base.depth += 1;
        let below = match self.walked.get(&base.stage_path()) {
            Some(known) => known.clone(),
            None => {
                let none = || Failure::fails(format!("`{}` has no kustomization file", base.path));
                self.kustomization(&base, kustomization_in(base.files, &base.path)?.ok_or_else(none)?)
            }
        };
        missing.include(below, referent == Referent::Component);
        Ok(paths::relative(&from.stage_path(), &base.stage_path()))
    }

    fn remote_resource(
        &mut self,
        from: &Folder,
        referent: Referent,
        reference: &str,
        missing: &mut MissingBelow,
    ) -> Result<String, RemoteFailure> {
        self.count_remote().map_err(RemoteFailure::Within)?;
        match Remote::of_resource(reference).map_err(RemoteFailure::OutOfReach)? {
            Remote::File(address) => self.download(from, &address).map_err(RemoteFailure::OutOfReach),
            Remote::Base { address, revision, folder } => {
                let files = self.reader.git(&address, &revision).map_err(RemoteFailure::OutOfReach)?;
                let base = Folder {
                    path: files.folder(&folder).map_err(RemoteFailure::Within)?,
                    root: format!("remote-{}", sha256(format!("{address} {revision}"))),
                    namespace: from.namespace.clone(),
                    depth: from.depth,
                    files: &files,
                };
                self.base(from, base, referent, missing).map_err(RemoteFailure::Within)
            }
        }
    }

    pub fn count_remote(&mut self) -> Rendered<()> {
        self.remotes += 1;
        if self.remotes > MAX_REMOTES {
            return Err(Failure::not_rendered(format!("it has over {MAX_REMOTES} remote resources and charts")));
        }
        Ok(())
    }

    /// It keeps its name, which a generator takes for its key.
    fn download(&mut self, folder: &Folder, address: &str) -> Rendered<String> {
        let content = self.reader.fetch_file(address)?;
        self.put_beside(folder, &format!("{}/{}", sha256(address), paths::file_name(address)), content)
    }

    /// Stages a file that the source doesn't hold. Returns the reference to it.
    pub fn put_beside(&mut self, folder: &Folder, name: &str, content: Vec<u8>) -> Rendered<String> {
        let reference = paths::join(".kube-ownership", name)?;
        self.stage.put(paths::child(&folder.stage_path(), &reference), content).map(|()| reference)
    }

    fn file(&mut self, folder: &Folder, reference: &str) -> Rendered<String> {
        if reference.starts_with("https://") || reference.starts_with("http://") {
            self.count_remote()?;
            return self.download(folder, reference);
        }
        let path = folder.local(reference)?;
        // If it is missing, Kustomize says so.
        if folder.files.has_file(&path)? {
            self.copy(folder, &path)?;
        }
        Ok(reference.into())
    }

    fn copy(&mut self, folder: &Folder, path: &str) -> Rendered<()> {
        let staged = folder.staged(path);
        if self.reader.is_dry_run() || self.stage.has(&staged) {
            return Ok(());
        }
        self.stage.put(staged, folder.files.read(path)?)
    }
}

enum RemoteFailure {
    /// The build goes on without it.
    OutOfReach(Failure),
    Within(Failure),
}
