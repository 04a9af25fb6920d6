//! An ApplicationSet's generators, each of which gives rows of parameters.

use std::collections::{BTreeMap, BTreeSet};

use globset::{GlobBuilder, GlobMatcher};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;
use serde_json::{Value, json};

use super::parameters::{flatten, of_path, shaped};
use crate::{
    model::{ObjectId, kinds},
    render::{
        Allowance, Failure, Files, Rendered, Workshop,
        manifests::{self, in_file, overlay, string, strings},
        paths,
        template::{Language, fill, normalize},
    },
    tools::{argocd::names::SECRET_TYPE, json::items},
};

const MAX_ROWS: usize = 10_000;
const OWN_SERVER: &str = "https://kubernetes.default.svc";

pub struct Generators<'a> {
    pub workshop: &'a Workshop<'a>,
    pub set: &'a ObjectId,
    pub language: Language,
}

/// A generator's name and settings.
pub fn kind_of(generator: &Value) -> Option<(&str, &Value)> {
    let mut fields = generator.as_object()?.iter();
    fields.find(|(key, value)| *key != "selector" && value.is_object()).map(|(key, value)| (&**key, value))
}

impl Generators<'_> {
    /// Notes the repositories of all Git generators, which another generator's failure could keep from being reached.
    pub fn touch(&self, generator: &Value) {
        match kind_of(generator) {
            Some(("git", git)) if !string(&git["repoURL"]).contains("{{") => {
                _ = self.files(git).map(|files| files.names().next().is_some())
            }
            Some((_, other)) => items(&other["generators"]).iter().for_each(|inner| self.touch(inner)),
            None => {}
        }
    }

    pub fn rows(&self, generator: &Value) -> Rendered<Vec<Value>> {
        let mut rows = match kind_of(generator) {
            Some(("list", list)) => self.list(list)?,
            Some(("git", git)) if items(&git["directories"]).is_empty() => {
                self.with_values(self.git_files(git)?, git)?
            }
            Some(("git", git)) => self.with_values(self.git_folders(git)?, git)?,
            Some(("clusters", clusters)) if clusters["flatList"] != true => {
                self.with_values(self.clusters(clusters)?, clusters)?
            }
            Some(("matrix", matrix)) => self.matrix(items(&matrix["generators"]))?,
            Some(("merge", merge)) => self.merge(merge)?,
            Some((other, _)) => return Err(Failure::not_rendered(format!("it uses the generator `{other}`"))),
            None => return Err(Failure::not_rendered("it has an empty generator")),
        };
        let selector = selector(&generator["selector"])?;
        rows.retain(|row| selector.matches(&flatten(row)));
        within_limit(rows.len()).map(|()| rows)
    }

    fn list(&self, list: &Value) -> Rendered<Vec<Value>> {
        let more = manifests::documents(string(&list["elementsYaml"]).as_bytes())?.pop().unwrap_or_default();
        let is_flat = |(key, value): (&String, &Value)| {
            value.is_string()
                || key == "values" && value.as_object().is_some_and(|values| values.values().all(Value::is_string))
        };
        let row = |element: &Value| match element.as_object() {
            Some(fields) if self.language != Language::Tags || fields.iter().all(is_flat) => {
                Ok(shaped(self.language, element.clone()))
            }
            _ => Err(Failure::fails("an element of its list holds something other than strings")),
        };
        items(&list["elements"]).iter().chain(items(&more)).map(row).collect()
    }

    fn files(&self, git: &Value) -> Rendered<Files<'_>> {
        self.workshop.git(string(&git["repoURL"]), string(&git["revision"]))
    }

    fn git_folders(&self, git: &Value) -> Rendered<Vec<Value>> {
        let (files, choice) = (self.files(git)?, PathChoice::of(&git["directories"], true)?);
        let is_visible = |folder: &&str| !folder.is_empty() && !folder.split('/').any(|part| part.starts_with('.'));
        let folders: BTreeSet<_> = files.names().flat_map(paths::ancestors).filter(is_visible).collect();
        let chosen = folders.into_iter().filter(|folder| choice.takes(folder));
        Ok(chosen.map(|folder| of_path(self.language, string(&git["pathParamPrefix"]), folder, None)).collect())
    }

    fn git_files(&self, git: &Value) -> Rendered<Vec<Value>> {
        let (files, choice, mut rows) = (self.files(git)?, PathChoice::of(&git["files"], false)?, Vec::new());
        let mut allowance = Allowance::for_settings();
        for path in files.names().filter(|path| choice.takes(path)) {
            let about = of_path(
                self.language,
                string(&git["pathParamPrefix"]),
                paths::parent(path),
                Some(paths::file_name(path)),
            );
            let contents = match in_file(path, allowance.documents(&files.read(path)?))?.into_iter().next() {
                Some(Value::Array(several)) => several,
                one => vec![one.unwrap_or(json!({}))],
            };
            for content in contents {
                let Value::Object(mut row) = shaped(self.language, content) else {
                    return Err(Failure::fails(format!("`{path}` holds no parameters")));
                };
                row.extend(about.as_object().cloned().unwrap_or_default());
                rows.push(row.into());
            }
            within_limit(rows.len())?;
        }
        Ok(rows)
    }

    fn clusters(&self, generator: &Value) -> Rendered<Vec<Value>> {
        let (selector, mut rows) = (selector(&generator["selector"])?, Vec::new());
        let mut secrets = self.workshop.live(self.set, &kinds::SECRET)?;
        // A set in another namespace uses its installation's.
        if secrets.iter().any(|id| id.namespace() == self.set.namespace()) {
            secrets.retain(|id| id.namespace() == self.set.namespace());
        }
        for id in secrets {
            let metadata = &self.workshop.object(id)?["metadata"];
            let [labels, annotations] = ["labels", "annotations"]
                .map(|key| BTreeMap::<String, String>::deserialize(&metadata[key]).unwrap_or_default());
            // Whatever the selector says, since a proposal may change that, and gets only what is read here.
            let data = self.workshop.data(id);
            if labels.get(SECRET_TYPE).is_some_and(|kind| kind == "cluster") && selector.matches(&labels) {
                let data = data?.unwrap_or_default();
                let [name, server, project] =
                    ["name", "server", "project"].map(|key| data.get(key).cloned().unwrap_or_default());
                let metadata = json!({"labels": labels, "annotations": annotations});
                rows.push(json!({"nameNormalized": normalize(&name), "name": name, "server": server, "project": project, "metadata": metadata}));
            }
        }
        if selector.selects_all() && rows.iter().all(|row| row["server"] != OWN_SERVER) {
            rows.push(
                json!({"name": "in-cluster", "nameNormalized": "in-cluster", "server": OWN_SERVER, "project": ""}),
            );
        }
        Ok(rows.into_iter().map(|row| shaped(self.language, row)).collect())
    }

    /// A generator's `values` are templates themselves.
    fn with_values(&self, mut rows: Vec<Value>, generator: &Value) -> Rendered<Vec<Value>> {
        if generator["values"].is_object() {
            let values = fill(self.workshop, self.language, &generator["values"], &rows)?;
            rows.iter_mut()
                .zip(values)
                .for_each(|(row, values)| overlay(row, &shaped(self.language, json!({"values": values}))));
        }
        Ok(rows)
    }

    fn matrix(&self, children: &[Value]) -> Rendered<Vec<Value>> {
        let [first, second] = children else { return Err(Failure::fails("a matrix takes exactly two generators")) };
        let (outer, mut rows) = (self.rows(first)?, Vec::new());
        for (outer, second) in outer.iter().zip(fill(self.workshop, self.language, second, &outer)?) {
            for mut row in self.rows(&second)? {
                let clashes = |(key, value): (&String, &Value)| row.get(key).is_some_and(|other| other != value);
                if self.language == Language::Tags && outer.as_object().into_iter().flatten().any(clashes) {
                    return Err(Failure::fails("the two generators of its matrix give one key different values"));
                }
                overlay(&mut row, outer);
                rows.push(row);
            }
            within_limit(rows.len())?;
        }
        Ok(rows)
    }

    fn merge(&self, merge: &Value) -> Rendered<Vec<Value>> {
        let keyed = |generator: &Value| {
            let mut rows = BTreeMap::new();
            for row in self.rows(generator)? {
                let key: Vec<_> = strings(&merge["mergeKeys"]).map(|key| row[key].to_string()).collect();
                if key.is_empty() || rows.insert(key, row).is_some() {
                    return Err(Failure::fails("its mergeKeys don't tell its rows apart"));
                }
            }
            Ok(rows)
        };
        let [first, others @ ..] = items(&merge["generators"]) else {
            return Err(Failure::fails("a merge has no generators"));
        };
        let mut rows = keyed(first)?;
        for other in others {
            for (key, over) in keyed(other)? {
                rows.entry(key).and_modify(|row| overlay(row, &over));
            }
        }
        Ok(rows.into_values().collect())
    }
}

fn within_limit(rows: usize) -> Rendered<()> {
    if rows > MAX_ROWS {
        Err(Failure::not_rendered(format!("it generates over {MAX_ROWS} Applications")))
    } else {
        Ok(())
    }
}

fn selector(given: &Value) -> Rendered<Selector> {
    let parsed = Option::<LabelSelector>::deserialize(given).ok().map(Option::unwrap_or_default);
    parsed.and_then(|parsed| parsed.try_into().ok()).ok_or_else(|| Failure::fails("it has a selector that isn't valid"))
}

/// A Git generator's patterns, each with whether it excludes.
struct PathChoice(Vec<(GlobMatcher, bool)>);

impl PathChoice {
    fn of(patterns: &Value, stops_at_slashes: bool) -> Rendered<Self> {
        let compile = |item: &Value| {
            // Two stars are no more than one.
            let glob =
                GlobBuilder::new(&string(&item["path"]).replace("**", "*")).literal_separator(stops_at_slashes).build();
            Ok((glob.map_err(Failure::not_rendered)?.compile_matcher(), item["exclude"] == true))
        };
        items(patterns).iter().map(compile).collect::<Rendered<_>>().map(Self)
    }

    fn takes(&self, path: &str) -> bool {
        let mut matching = self.0.iter().filter(|(glob, _)| glob.is_match(path)).peekable();
        matching.peek().is_some() && matching.all(|(_, excludes)| !excludes)
    }
}
