//! `kustomize build`, on just the files that a kustomization names.
//!
//! Kustomize would fetch any address and read any folder. So each file that can name others is checked here, and is
//! staged as it was parsed, which leaves no room for two parsers to read it differently.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{
    failure::{Failure, Rendered},
    files::{Files, Located},
    manifests::{self, in_file},
    paths,
    source_reader::SourceReader,
    stage::StagedFiles,
};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const ROOT: &str = "tree";
const MAX_DEPTH: usize = 64;
/// In lower case, since Kustomize takes its keys in any.
const FOLDER_KEYS: [&str; 3] = ["resources", "bases", "components"];
const PLUGIN_KEYS: [&str; 3] = ["generators", "transformers", "validators"];
const FILE_KEYS: [&str; 9] =
    ["crds", "configurations", "patchesstrategicmerge", "path", "paths", "files", "envs", "env", "targetfilepath"];
/// What a chart that is inflated reads, perhaps outside the folder.
const CHART_KEYS: [&str; 3] = ["valuesfile", "additionalvaluesfiles", "charthome"];
/// Below these a `path` is one within an object.
const FIELD_KEYS: [&str; 3] = ["fieldspecs", "fieldspec", "fields"];
const BUILT_IN_PLUGINS: &str = "builtin";

static REMOTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^\s*([a-z][a-z0-9+.-]*:|[a-z][a-z0-9-]*@|github\.com[/:])").expect("it is valid")
});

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

/// One build. `kustomization` stands in for the folder's own, so a tool may have edited or generated it.
pub struct Build<'a> {
    pub files: &'a Files<'a>,
    pub folder: &'a str,
    pub kustomization: Value,
    /// Whether a kustomization may name files outside its own folder.
    pub is_unrestricted: bool,
}

impl Build<'_> {
    /// Returns YAML.
    pub fn run(self, reader: &SourceReader) -> Rendered<Vec<u8>> {
        let mut walk = KustomizeWalk::new(self.files);
        walk.kustomization(self.folder, self.kustomization, 0);
        build(reader, &walk.finish()?, &staged(self.folder), self.is_unrestricted)
    }
}

/// Notes all that a folder's kustomization refers to, for a program that may build it. `false` if it has none.
pub fn note_references(files: &Files, folder: &str) -> bool {
    let Ok(Some(kustomization)) = kustomization_in(files, folder) else { return false };
    let mut walk = KustomizeWalk::new(files);
    walk.kustomization(folder, kustomization, 0);
    true
}

/// Applies a kustomization's patches and images to manifests.
pub fn transform(reader: &SourceReader, objects: &[Value], mut kustomization: Value) -> Rendered<Vec<Value>> {
    let nothing = Files::new(Default::default(), None);
    let mut walk = KustomizeWalk::new(&nothing);
    walk.value("", "", &mut kustomization, 0);
    let mut stage = walk.finish()?;
    kustomization["resources"] = ["all.yaml"].into();
    stage.put(staged("all.yaml"), manifests::stream(objects))?;
    stage.put(staged(FILE_NAMES[0]), kustomization.to_string().into())?;
    manifests::parse(&build(reader, &stage, ROOT, false)?)
}

fn build(reader: &SourceReader, stage: &StagedFiles, folder: &str, is_unrestricted: bool) -> Rendered<Vec<u8>> {
    let restrictor = if is_unrestricted { "LoadRestrictionsNone" } else { "LoadRestrictionsRootOnly" };
    let arguments = [folder.into(), format!("--load-restrictor={restrictor}")];
    reader.run_one_of(&[["kustomize", "build"], ["kubectl", "kustomize"]], &arguments, stage)
}

fn staged(path: &str) -> String {
    paths::child(ROOT, path)
}

/// It goes on after a failure, so that all the inputs are known.
struct KustomizeWalk<'a> {
    files: &'a Files<'a>,
    stage: StagedFiles,
    seen: BTreeSet<String>,
    failure: Option<Failure>,
}

impl<'a> KustomizeWalk<'a> {
    fn new(files: &'a Files<'a>) -> Self {
        Self { files, stage: StagedFiles::default(), seen: BTreeSet::new(), failure: None }
    }

    /// The files to build with, or the first failure.
    fn finish(self) -> Rendered<StagedFiles> {
        self.failure.map_or(Ok(self.stage), Err)
    }

    fn note(&mut self, result: Rendered<()>) {
        self.failure = self.failure.take().or(result.err());
    }

    fn kustomization(&mut self, folder: &str, mut kustomization: Value, depth: usize) {
        self.seen.insert(folder.into());
        self.value(folder, "", &mut kustomization, depth);
        let put = self.stage.put(staged(&paths::child(folder, FILE_NAMES[0])), kustomization.to_string().into());
        self.note(put);
    }

    /// `key` is the nearest one above the value.
    fn value(&mut self, folder: &str, key: &str, value: &mut Value, depth: usize) {
        match value {
            Value::Array(items) => {
                for item in items.iter_mut() {
                    self.value(folder, key, item, depth);
                }
            }
            Value::Object(fields) => {
                for (key, value) in fields.iter_mut() {
                    // Go also takes the long s for an s.
                    let key = key.to_lowercase().replace('ſ', "s");
                    if key.starts_with("helmchart") && value.as_array().is_some_and(|charts| !charts.is_empty()) {
                        self.note(Err(Failure::not_rendered("its kustomization inflates a Helm chart")));
                        self.files.note_folder(folder);
                        self.value(folder, &key, value, depth);
                    } else if !FIELD_KEYS.contains(&&*key) && !is_free_form(&key) {
                        self.value(folder, &key, value, depth);
                    }
                }
            }
            Value::String(text) => {
                let result = match key {
                    _ if depth > MAX_DEPTH => Err(Failure::not_rendered("its kustomizations are nested too deeply")),
                    _ if FOLDER_KEYS.contains(&key) => self.resource(folder, text, depth),
                    _ if PLUGIN_KEYS.contains(&key) => self.plugins(folder, text, depth),
                    _ if CHART_KEYS.contains(&key) => local(folder, text).and_then(|path| {
                        self.files.note_folder(&path);
                        self.files.locate(&path).map(drop)
                    }),
                    _ if FILE_KEYS.contains(&key) => self.file(folder, key, text),
                    _ => Ok(()),
                };
                self.note(result);
            }
            _ => {}
        }
    }

    fn resource(&mut self, folder: &str, reference: &mut String, depth: usize) -> Rendered<()> {
        let path = local(folder, reference)?;
        match self.files.locate(&path)? {
            Some(Located::File(_)) => self.copy(&path),
            Some(Located::Folder(real)) => {
                // A link's folder is staged where it really is, since its own references start from there.
                *reference = paths::relative(folder, &real);
                if !self.seen.contains(&real) {
                    let missing = || Failure::fails(format!("`{real}` has no kustomization file"));
                    self.kustomization(&real, kustomization_in(self.files, &real)?.ok_or_else(missing)?, depth + 1);
                }
                Ok(())
            }
            None => Err(Failure::fails(format!("its kustomization names `{path}`, which doesn't exist"))),
        }
    }

    fn file(&mut self, folder: &str, key: &str, reference: &str) -> Rendered<()> {
        // A generator's file may be given as KEY=PATH.
        let reference = reference.split_once('=').filter(|_| key == "files").map_or(reference, |(_, path)| path);
        if ["patchesstrategicmerge", "paths"].contains(&key) && is_inline_patch(reference) {
            return Ok(());
        }
        let path = local(folder, reference)?;
        // If it is missing, Kustomize says so.
        if self.files.has_file(&path)? { self.copy(&path) } else { Ok(()) }
    }

    fn copy(&mut self, path: &str) -> Rendered<()> {
        if self.stage.has(&staged(path)) { Ok(()) } else { self.stage.put(staged(path), self.files.read(path)?) }
    }

    /// Their settings are put inline, where nothing else can rewrite them.
    fn plugins(&mut self, folder: &str, reference: &mut String, depth: usize) -> Rendered<()> {
        let inline = manifests::documents(reference.as_bytes()).ok().filter(|all| all.iter().all(Value::is_object));
        let mut plugins = match inline {
            Some(plugins) => plugins,
            None => {
                let path = local(folder, reference)?;
                if let Some(Located::Folder(real)) = self.files.locate(&path)? {
                    self.files.note_folder(&real);
                    return Err(Failure::not_rendered(format!(
                        "`{path}` builds plugins' settings, which can't be checked"
                    )));
                }
                in_file(&path, manifests::documents(&self.files.read(&path)?))?
            }
        };
        for plugin in &mut plugins {
            let kind = manifests::string(&plugin["kind"]);
            let is_function = plugin["metadata"].to_string().contains("/function");
            if plugin["apiVersion"] != BUILT_IN_PLUGINS
                || kind.starts_with("Helm")
                || kind.ends_with("List")
                || is_function
            {
                self.files.note_folder(folder);
                return Err(Failure::not_rendered("its kustomization uses a plugin or a function"));
            }
            self.value(folder, "", plugin, depth + 1);
        }
        *reference = String::from_utf8_lossy(&manifests::stream(&plugins)).into();
        Ok(())
    }
}

/// Kustomize tries it as a path only if it is no manifest. With a line break and no `..`, it then leads nowhere.
fn is_inline_patch(text: &str) -> bool {
    text.contains('\n') && !text.starts_with('/') && !text.contains("../")
}

/// Whether the keys below it are the user's own, and name no file.
fn is_free_form(key: &str) -> bool {
    ["valuesinline", "metadata", "labels", "annotations", "commonlabels", "commonannotations", "pairs"].contains(&key)
}

fn local(folder: &str, reference: &str) -> Rendered<String> {
    if REMOTE.is_match(reference) || reference.contains("://") {
        return Err(Failure::not_rendered("its kustomization has a remote resource, which is never fetched"));
    }
    paths::join(folder, reference)
}
