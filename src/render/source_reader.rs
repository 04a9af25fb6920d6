//! All that a tool may read and run to render one manager, on one side of the merge.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    io::ErrorKind,
    process::Command,
    sync::Arc,
};

use indicatif::ProgressBar;
use serde_json::Value;

use super::{
    checkout::Checkout,
    download::{self, Download, Fetcher, Package},
    failure::{Failure, Rendered},
    files::Files,
    parts::MissingPart,
    program::{self, MAX_TIME},
    reads::{Reads, ReleaseInputs, is_in_collection},
    stage::StagedFiles,
    tree::Tree,
};
use crate::model::{ClusterKind, ObjectId, Settings};

/// What every rendering draws on.
pub struct RenderInputs {
    /// `None` if the manifests were given ready.
    pub checkout: Option<Arc<Checkout>>,
    pub settings: Arc<Settings>,
    pub progress: ProgressBar,
    pub fetcher: Fetcher,
    /// The live managers and what they refer to, without their status, or a Secret's data.
    pub documents: BTreeMap<ObjectId, Value>,
    /// The Secrets and ConfigMaps that have been read so far: `Ok(None)` if there is none, and `Err` if that failed.
    pub data: BTreeMap<ObjectId, Result<Option<Value>, ()>>,
    /// The merge changes files that no manager is known to read, and that aren't inert.
    pub has_stray_changes: bool,
    pub unread_kinds: BTreeSet<ClusterKind>,
    pub kubernetes_version: Option<String>,
    pub api_versions: Vec<String>,
}

/// An object as the merge would leave it.
#[derive(Clone, PartialEq)]
pub struct Edit {
    /// Null if the merge deletes it.
    pub document: Value,
    /// If the merge deletes it, the labels of its manifest.
    pub former_labels: Value,
    /// The manager that applies it.
    pub by: ObjectId,
    pub is_new: bool,
    /// It was rendered with a Secret, so any part of it may be one.
    pub is_private: bool,
    /// It is applied only when someone syncs.
    pub awaits_sync: bool,
}

#[derive(Clone, Copy)]
pub enum Side<'a> {
    Base,
    Merged {
        edits: &'a BTreeMap<ObjectId, Edit>,
        /// What the live manager names. A proposal gets to read no other Secret.
        named: &'a BTreeSet<ObjectId>,
    },
}

#[derive(Clone, Copy, Default)]
pub struct GitView {
    pub has_submodules: bool,
    /// Whichever side is being rendered.
    pub is_before_the_merge: bool,
}

pub struct SourceReader<'a> {
    pub inputs: &'a RenderInputs,
    pub(super) side: Side<'a>,
    is_dry_run: bool,
    /// Which charts are worth their download.
    wants_chart: fn(&Package) -> bool,
    pub(super) reads: RefCell<Reads>,
    is_private: Cell<bool>,
}

impl<'a> SourceReader<'a> {
    pub fn new(inputs: &'a RenderInputs, side: Side<'a>) -> Self {
        Self {
            inputs,
            side,
            is_dry_run: false,
            wants_chart: |_| true,
            reads: RefCell::default(),
            is_private: Cell::new(false),
        }
    }

    /// One that only finds out what a rendering reads: it runs no renderer, and fetches nothing.
    pub fn without_rendering(inputs: &'a RenderInputs, side: Side<'a>) -> Self {
        Self { is_dry_run: true, ..Self::new(inputs, side) }
    }

    pub fn wanting_only(self, wants_chart: fn(&Package) -> bool) -> Self {
        Self { wants_chart, ..self }
    }

    /// What it reads through this one's `Files` is noted here.
    pub(super) fn dry_copy(&self) -> Self {
        Self::without_rendering(self.inputs, self.side)
    }

    /// Notes that some parts were left out of a rendering. If the rest then fails, that may be for want of them.
    pub fn without_parts<T>(&self, parts: Vec<MissingPart>, rest: Rendered<T>) -> Rendered<T> {
        let Some(first) = parts.first() else { return rest };
        let rest = rest.map_err(|_| first.cause.clone());
        self.reads.borrow_mut().missing_parts.extend(parts);
        rest
    }

    pub fn missing_part(&self) -> Option<Failure> {
        self.reads.borrow().missing_parts.first().map(|part| part.cause.clone())
    }

    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    /// Whether the rendering, and its errors, may hold what the proposal's author must not see.
    pub fn is_private(&self) -> bool {
        self.is_private.get()
    }

    pub fn note_release(&self, inputs: ReleaseInputs) {
        self.reads.borrow_mut().release = Some(inputs);
    }

    pub fn is_merged_side(&self) -> bool {
        matches!(self.side, Side::Merged { .. })
    }

    /// Whether this is the branch that is merged into.
    pub fn is_base(&self, address: &str, revision: &str) -> bool {
        self.checkout_of(address).is_some_and(|checkout| checkout.is_base(revision))
    }

    fn checkout_of(&self, address: &str) -> Option<&Checkout> {
        self.inputs.checkout.as_deref().filter(|checkout| checkout.is_at(address))
    }

    /// For an artifact that something else makes of a repository's files, and may make anew after the merge.
    pub fn artifact_made_from(&self, address: &str) -> Rendered<()> {
        if self.checkout_of(address).is_none() {
            return Ok(());
        }
        let mut reads = self.reads.borrow_mut();
        reads.is_open_ended = true;
        reads.follows_base = true;
        if self.inputs.has_stray_changes {
            return Err(Failure::not_rendered(
                "its artifact is made from this repository; pass its output with --rendered",
            ));
        }
        Ok(())
    }

    pub fn into_reads(self) -> Reads {
        self.reads.into_inner()
    }

    /// The files of a Git repository, with its submodules.
    pub fn git(&self, address: &str, revision: &str) -> Rendered<Files<'_>> {
        self.git_with(address, revision, GitView { has_submodules: true, is_before_the_merge: false })
    }

    pub fn git_with(&self, address: &str, revision: &str, view: GitView) -> Rendered<Files<'_>> {
        self.reads.borrow_mut().repositories.insert((address.into(), revision.into()));
        let download = || self.download_tree(&Download::Commit { address: address.into(), revision: revision.into() });
        let (mut tree, reads) = match self.checkout_of(address) {
            Some(checkout) if checkout.is_base(revision) => (self.own_tree(checkout, view), Some(&self.reads)),
            Some(checkout) if self.inputs.fetcher.allowed.is_none() => (checkout.at(revision)?, None),
            Some(checkout) => (checkout.at(revision).or_else(|_| download())?, None),
            None => (download()?, None),
        };
        if view.has_submodules {
            tree = self.inputs.fetcher.with_submodules(tree, address, !self.is_dry_run);
        }
        Ok(Files::new(tree, reads))
    }

    /// The checkout's files, if `--repo` says that a pipeline publishes them as this artifact.
    pub fn published_as(&self, address: &str) -> Option<Files<'_>> {
        let checkout = self.inputs.checkout.as_ref().filter(|checkout| checkout.is_published_as(address))?;
        Some(Files::new(self.own_tree(checkout, GitView::default()), Some(&self.reads)))
    }

    fn own_tree(&self, checkout: &Checkout, view: GitView) -> Arc<Tree> {
        self.reads.borrow_mut().follows_base = true;
        if self.is_merged_side() && !view.is_before_the_merge { &checkout.merged } else { &checkout.base }.clone()
    }

    pub fn fetch(&self, package: &Package) -> Rendered<Files<'static>> {
        let download = Download::Package(package.clone());
        if package.is_chart && !(self.wants_chart)(package) {
            return Err(download::needs_fetch(&download));
        }
        Ok(Files::new(self.download_tree(&download)?, None))
    }

    pub fn fetch_file(&self, address: &str) -> Rendered<Vec<u8>> {
        self.download_tree(&Download::File(address.into()))?.content(download::FILE_NAME)
    }

    fn download_tree(&self, download: &Download) -> Rendered<Arc<Tree>> {
        if self.is_dry_run { Err(download::needs_fetch(download)) } else { self.inputs.fetcher.fetch(download) }
    }

    pub(super) fn edit(&self, id: &ObjectId) -> Option<&'a Edit> {
        self.reads.borrow_mut().objects.insert(id.clone());
        self.edits()?.get(id)
    }

    pub fn edited_manifest(&self, id: &ObjectId) -> Option<&'a Value> {
        self.edit(id).map(|edit| &edit.document)
    }

    fn edits(&self) -> Option<&'a BTreeMap<ObjectId, Edit>> {
        if let Side::Merged { edits, .. } = self.side { Some(edits) } else { None }
    }

    /// Null if the merge deletes it.
    pub fn object(&self, id: &ObjectId) -> Rendered<&'a Value> {
        let edit = self.edit(id);
        self.note_private(edit.is_some_and(|edit| edit.is_private));
        edit.map(|edit| &edit.document).or(self.inputs.documents.get(id)).ok_or_else(|| {
            // Another repository may bring it, or it may be withheld.
            Failure::not_rendered(format!("it needs {id}, which isn't seen"))
        })
    }

    /// The objects of a kind that rendering may need, in the namespace of `all`; without one, in every namespace.
    pub fn objects(&self, all: &ObjectId) -> Rendered<BTreeSet<&'a ObjectId>> {
        let edited: Vec<_> = self.edits_among(all).collect();
        if self.inputs.unread_kinds.contains(all.at()) {
            return Err(Failure::not_rendered(format!(
                "it needs each {}, and those can't be listed",
                all.kind().name()
            )));
        }
        let mut ids: BTreeSet<_> = among(&self.inputs.documents, all).map(|(id, _)| id).collect();
        for (id, edit) in edited {
            if edit.document.is_null() {
                ids.remove(id)
            } else {
                ids.insert(id)
            };
        }
        Ok(ids)
    }

    /// What the merge does to those.
    pub fn edits_among(&self, all: &ObjectId) -> impl Iterator<Item = (&'a ObjectId, &'a Edit)> {
        self.reads.borrow_mut().collections.insert(all.clone());
        self.edits().into_iter().flat_map(move |edits| among(edits, all))
    }

    pub fn note_private(&self, is_private: bool) {
        self.is_private.set(self.is_private.get() || is_private);
    }

    pub fn note_assumption(&self, sentence: String) {
        self.reads.borrow_mut().assumptions.insert(sentence);
    }

    /// Notes that the rendering did without something, and is right only if that changes no object.
    pub fn note_unread(&self, what: String) {
        self.reads.borrow_mut().unread.insert(what);
    }

    /// The same for Helm values. They can change anything, so the merge must leave `inputs` as they are.
    pub fn note_unread_values(&self, what: String, inputs: String) {
        self.reads.borrow_mut().unread_values.push((what.clone(), inputs));
        self.note_unread(what);
    }

    /// Runs the first of these programs, each with its subcommand, that is installed.
    pub(super) fn run_one_of(
        &self,
        programs: &[[&str; 2]],
        arguments: &[String],
        stage: &StagedFiles,
    ) -> Rendered<Vec<u8>> {
        if self.is_dry_run {
            return Ok(Vec::new());
        }
        let folder = stage.write()?;
        // With a path, the program is started without a copy of this process, which may be large.
        let installed =
            programs.iter().find_map(|[name, subcommand]| Some((name, which::which(name).ok()?, subcommand)));
        let Some((name, path, subcommand)) = installed else {
            return Err(program::missing(programs[0][0], ErrorKind::NotFound.into()));
        };
        let mut command = Command::new(path);
        program::confine(command.arg(subcommand).args(arguments), folder.path());
        match program::run(&mut command, Vec::new(), MAX_TIME).map_err(|error| program::missing(name, error))? {
            Err(Failure::Fails(cause)) => {
                let place = format!("{}/", folder.path().display());
                Err(Failure::Fails(cause.replace(&format!("{place}tree/"), "").replace(&place, "")))
            }
            result => result,
        }
    }

    /// Runs a filter.
    pub fn pipe(&self, command: &mut Command, input: Vec<u8>) -> Rendered<Vec<u8>> {
        let folder = StagedFiles::default().write()?;
        program::confine(command, folder.path());
        let name = command.get_program().to_string_lossy().into_owned();
        program::run(command, input, MAX_TIME).map_err(|error| program::missing(&name, error))?
    }
}

fn among<'m, T>(map: &'m BTreeMap<ObjectId, T>, all: &ObjectId) -> impl Iterator<Item = (&'m ObjectId, &'m T)> {
    map.range(all.clone()..).take_while(move |(id, _)| is_in_collection(id, all))
}
