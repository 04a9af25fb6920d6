//! A tree as one manager sees it. Links are followed here, so that no renderer ever meets one.

use std::{cell::RefCell, collections::BTreeSet, rc::Rc, sync::Arc};

use super::{
    failure::{Failure, Rendered},
    paths,
    tree::{Tree, TreeEntry},
};
use crate::model::ObjectId;

const MAX_LINKS: usize = 16;
const MAX_FILES: usize = 20_000;

/// All that one rendering read, or looked for in vain. If none of it changes, neither does the rendering.
#[derive(Default)]
pub struct Reads {
    /// The repositories that it names, and whether it follows the base's branch in ours.
    pub repositories: BTreeSet<String>,
    pub follows_base: bool,
    files: BTreeSet<String>,
    /// With all that is below them.
    folders: BTreeSet<String>,
    /// The files of these names, in any folder.
    names: BTreeSet<&'static str>,
    /// It depends on which files exist, anywhere.
    pub lists_names: bool,
    pub objects: BTreeSet<ObjectId>,
    /// The Secrets and ConfigMaps among them whose data it needs from the cluster.
    pub data: BTreeSet<ObjectId>,
    /// The name of its chart, where that matters.
    pub chart: Option<String>,
}

impl Reads {
    pub(super) fn cover(&self, path: &str) -> bool {
        self.files.contains(path)
            || self.names.contains(paths::file_name(path))
            || paths::ancestors(path).any(|folder| self.folders.contains(folder))
    }

    /// Those of some paths, in order, that it read.
    pub fn among<'p>(&self, all: &'p BTreeSet<String>) -> impl Iterator<Item = &'p String> {
        let below = self.folders.iter().flat_map(|folder| {
            all.range(folder.clone()..).take_while(move |path| path.starts_with(folder)).filter(|path| self.cover(path))
        });
        let anywhere =
            self.names.iter().flat_map(|name| all.iter().filter(move |path| paths::file_name(path) == *name));
        self.files.iter().filter_map(|file| all.get(file)).chain(below).chain(anywhere)
    }

    pub fn extend(&mut self, other: Self) {
        self.repositories.extend(other.repositories);
        self.follows_base |= other.follows_base;
        self.files.extend(other.files);
        self.folders.extend(other.folders);
        self.names.extend(other.names);
        self.lists_names |= other.lists_names;
        self.objects.extend(other.objects);
        self.data.extend(other.data);
    }
}

/// What a path leads to, by its real path.
pub enum Located {
    File(String),
    Folder(String),
}

type HidingRule = Rc<dyn Fn(&str) -> bool>;

#[derive(Clone)]
pub struct Files<'a> {
    tree: Arc<Tree>,
    /// `None` for a tree that the merge doesn't change.
    reads: Option<&'a RefCell<Reads>>,
    /// Set for a view that also leaves links out.
    hides: Option<HidingRule>,
}

impl<'a> Files<'a> {
    pub(super) fn new(tree: Arc<Tree>, reads: Option<&'a RefCell<Reads>>) -> Self {
        Self { tree, reads, hides: None }
    }

    /// Without links, and without the files that `hides` picks.
    pub fn hiding(self, hides: impl Fn(&str) -> bool + 'static) -> Self {
        Self { hides: Some(Rc::new(hides)), ..self }
    }

    pub fn revision(&self) -> &str {
        &self.tree.revision
    }

    fn note(&self, note: impl FnOnce(&mut Reads)) {
        self.reads.into_iter().zip([note]).for_each(|(reads, note)| note(&mut reads.borrow_mut()));
    }

    fn entry(&self, path: &str) -> Option<&TreeEntry> {
        let is_hidden = |entry: &&TreeEntry| {
            self.hides.as_ref().is_some_and(|hides| matches!(entry, TreeEntry::Link(_)) || hides(path))
        };
        self.tree.entry(path).filter(|entry| !is_hidden(entry))
    }

    fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        self.tree.below(folder).filter(|path| self.entry(path).is_some())
    }

    /// Every file's path. Their contents don't count as read.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.note(|reads| reads.lists_names = true);
        self.below("")
    }

    /// The files of one name, in any folder.
    pub fn named(&self, name: &'static str) -> Vec<String> {
        self.note(|reads| _ = reads.names.insert(name));
        self.tree.named(name)
    }

    /// For what may read any file in a folder.
    pub fn touch(&self, folder: &str) {
        self.note(|reads| _ = reads.folders.insert(folder.into()));
    }

    pub fn locate(&self, path: &str) -> Rendered<Option<Located>> {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            // At most one of these is an entry, since a folder is none.
            let steps: Vec<_> = [&*path].into_iter().chain(paths::ancestors(&path)).collect();
            self.note(|reads| reads.files.extend(steps.iter().map(|&step| step.into())));
            path = match steps.into_iter().find_map(|step| Some((step, self.entry(step)?))) {
                Some((link, TreeEntry::Link(_))) => {
                    let target = String::from_utf8_lossy(&self.tree.content(link)?).into_owned();
                    let leaves = |_| Failure::not_rendered(format!("the link `{link}` leads out of the repository"));
                    paths::join(paths::parent(link), &(target + &path[link.len()..])).map_err(leaves)?
                }
                Some((step, TreeEntry::Submodule(_))) => {
                    return Err(Failure::not_rendered(format!("`{step}` is a submodule")));
                }
                Some((step, _)) => return Ok((step == path).then(|| Located::File(path.clone()))),
                None => {
                    let exists = path.is_empty() || self.below(&path).next().is_some();
                    if !exists {
                        self.touch(&path);
                    }
                    return Ok(exists.then_some(Located::Folder(path)));
                }
            };
        }
        Err(Failure::fails("its links go round in a circle"))
    }

    /// A folder's real path.
    pub fn folder(&self, path: &str) -> Rendered<String> {
        match self.locate(path)? {
            Some(Located::Folder(folder)) => Ok(folder),
            _ => Err(Failure::fails(format!("there is no folder `{path}`"))),
        }
    }

    pub fn has_file(&self, path: &str) -> Rendered<bool> {
        Ok(matches!(self.locate(path)?, Some(Located::File(_))))
    }

    pub fn try_read(&self, path: &str) -> Rendered<Option<Vec<u8>>> {
        match self.locate(path)? {
            Some(Located::File(file)) => self.tree.content(&file).map(Some),
            _ => Ok(None),
        }
    }

    pub fn read(&self, path: &str) -> Rendered<Vec<u8>> {
        self.try_read(path)?.ok_or_else(|| Failure::fails(format!("there is no file `{path}`")))
    }

    /// The files and links below a real folder, relative to it.
    pub fn list(&self, folder: &str) -> Rendered<Vec<String>> {
        self.touch(folder);
        let start = if folder.is_empty() { 0 } else { folder.len() + 1 };
        let listed: Vec<_> = self.below(folder).take(MAX_FILES + 1).map(|path| path[start..].into()).collect();
        if listed.len() > MAX_FILES { Err(too_many(folder)) } else { Ok(listed) }
    }

    /// The same, with each link to a folder replaced by that folder's files.
    pub fn list_through_links(&self, folder: &str) -> Rendered<Vec<String>> {
        let (mut files, mut folders) = (Vec::new(), vec![(String::new(), folder.to_owned())]);
        let mut budget = 0..MAX_FILES;
        while let Some((seen_as, real)) = folders.pop() {
            for name in self.list(&real)? {
                budget.next().filter(|_| seen_as.len() < 1024).ok_or_else(|| too_many(folder))?;
                match self.locate(&paths::child(&real, &name))? {
                    Some(Located::File(_)) => files.push(paths::child(&seen_as, &name)),
                    Some(Located::Folder(linked)) => folders.push((paths::child(&seen_as, &name), linked)),
                    None => {}
                }
            }
        }
        Ok(files)
    }
}

fn too_many(folder: &str) -> Failure {
    Failure::not_rendered(format!("`{folder}` holds over {MAX_FILES} files"))
}
