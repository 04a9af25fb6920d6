//! What somebody applied by hand to start a cluster.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{anyhow, bail};
use serde_json::Value;

use super::{base::empty_index, suggestions};
use crate::{
    index::Index,
    model::{ObjectId, Settings, text::printable},
    plan::{PlanOptions, inputs, merge::read_by_live_managers, target::ApplyTarget},
    render::{
        Checkout, Failure, Files, Located, RenderInputs, Rendered, Side, SourceReader,
        chart::Templating,
        kustomize::{Build, BuildOptions, kustomization_in},
        manifests::{self, in_file},
        paths, repository,
    },
    tools::{flux::Bootstrap, renderer_of},
};

const ARGO_CDS_NAMESPACE: &str = "argocd";
const FLUXS_NAMESPACE: &str = "flux-system";

type AddressAndRevision = (String, String);

#[derive(Default)]
pub struct Roots {
    /// From the repository's root.
    pub paths: Vec<String>,
    pub assumptions: Vec<String>,
    /// An address that is only taken for this repository's.
    pub adopted: Option<String>,
}

/// The roots' objects on one side of the merge.
#[derive(Default)]
pub struct RootObjects {
    pub all: BTreeMap<ObjectId, Value>,
    /// Those that a bootstrap tool made. Whatever else Git says of them would be about the upstream of a fork.
    pub assumed: BTreeMap<ObjectId, Value>,
    /// The addresses that Flux reads its roots from.
    flux_sources: Vec<String>,
}

impl Roots {
    /// Gives the checkout back as the roots' managers know it.
    pub fn find(
        checkout: Checkout,
        given: &[PathBuf],
        settings: &Settings,
        options: &PlanOptions,
    ) -> anyhow::Result<(Self, Checkout)> {
        let paths = given.iter().map(|path| checkout.path_from_root(path)).collect::<Result<_, _>>()?;
        let mut roots = Self { paths, ..Self::default() };
        let index = empty_index(settings);
        let checkout = Arc::new(checkout);
        let offline = PlanOptions { may_fetch: false, renderer: options.renderer, progress: options.progress.clone() };
        let mut inputs = inputs::without_documents(&index, Some(checkout.clone()), &offline);
        let objects = roots.objects(&SourceReader::new(&inputs, Side::Base), &index);
        let RootObjects { all, assumed, flux_sources } =
            objects.map_err(|failure| anyhow!("{}", printable(failure.cause())))?;
        if !options.may_fetch || !roots.may_lack_a_part(&inputs) {
            roots.require_a_manager(&inputs, &index, &all)?;
        }
        if !assumed.is_empty() {
            roots.assumptions.push("Flux applies the root from this repository, and prunes.".into());
        }
        inputs.documents = all;
        let reads = read_by_live_managers(&index, &inputs, options.renderer);
        let named: Vec<_> = reads.into_values().flat_map(|reads| reads.repositories).collect();
        drop(inputs);

        let mut checkout = Arc::into_inner(checkout).ok_or_else(|| anyhow!("the checkout is still in use"))?;
        roots.give_addresses(&mut checkout, &flux_sources, &named);
        give_branch(&mut checkout, &named);
        Ok((roots, checkout))
    }

    /// The roots may know this repository by another address than the checkout's, as in a fork.
    fn give_addresses(&mut self, checkout: &mut Checkout, flux_sources: &[String], named: &[AddressAndRevision]) {
        for address in flux_sources {
            checkout.add_address(address);
        }
        let addresses = named.iter().map(|(address, _)| address);
        if !flux_sources.is_empty() || addresses.clone().any(|address| checkout.is_at(address)) {
            return;
        }
        if let Some(address) = most_common(addresses) {
            checkout.add_address(address);
            let name = printable(&repository::name(address)).into_owned();
            self.assumptions.push(format!("{name}, which the root reads, is this repository."));
            self.adopted = Some(name);
        }
    }

    fn may_lack_a_part(&self, inputs: &RenderInputs) -> bool {
        let reader = SourceReader::without_rendering(inputs, Side::Base);
        for path in &self.paths {
            drop(own_files(&reader).and_then(|files| manifests_at(&reader, &files, path)));
        }
        reader.missing_part().is_some()
    }

    /// A root that the merge adds has none yet.
    fn require_a_manager(
        &self,
        inputs: &RenderInputs,
        index: &Index,
        on_the_base: &BTreeMap<ObjectId, Value>,
    ) -> anyhow::Result<()> {
        let has_one = |objects: &BTreeMap<ObjectId, Value>| objects.keys().any(|id| renderer_of(id.kind()).is_some());
        let edits = BTreeMap::new();
        let named = BTreeSet::new();
        let merged = SourceReader::new(inputs, Side::Merged { edits: &edits, named: &named });
        if has_one(on_the_base) || self.objects(&merged, index).is_ok_and(|objects| has_one(&objects.all)) {
            return Ok(());
        }
        let likely = own_files(&merged).map(|files| suggestions::likely_roots(&files)).unwrap_or_default();
        let advice = if likely.is_empty() {
            "nothing here looks like a root".into()
        } else {
            format!("these look like roots: {}", likely.join(", "))
        };
        bail!(
            "--from-git {} holds no manager of Argo CD or Flux; {}",
            printable(&self.paths.join(", ")),
            printable(&advice)
        )
    }

    pub fn objects(&self, reader: &SourceReader, index: &Index) -> Rendered<RootObjects> {
        let files = own_files(reader)?;
        let checkout = reader.inputs.checkout.as_ref().ok_or_else(no_checkout)?;
        let mut objects = RootObjects::default();
        for path in &self.paths {
            let mut manifests = in_file(path, manifests_at(reader, &files, path))?;
            let folder = files.folder(path).ok();
            let Some(bootstrap) = Bootstrap::of(&manifests, folder.as_deref(), &checkout.address, &checkout.branch)
            else {
                objects.all.extend(ApplyTarget::by_hand(index, ARGO_CDS_NAMESPACE).identify_all(manifests));
                continue;
            };
            let target = ApplyTarget::by_hand(index, FLUXS_NAMESPACE);
            objects.flux_sources.extend(bootstrap.source["spec"]["url"].as_str().map(String::from));
            let starting = target.identify_all(bootstrap.kustomization.into_iter().chain([bootstrap.source]).collect());
            if bootstrap.applies_the_root {
                manifests.clear();
            }
            objects.all.extend(target.identify_all(manifests));
            objects.all.extend(starting.clone());
            objects.assumed.extend(starting.into_iter().filter(|_| bootstrap.is_assumed));
        }
        Ok(objects)
    }
}

/// A bare commit stands for the branch that the roots follow.
fn give_branch(checkout: &mut Checkout, named: &[AddressAndRevision]) {
    let of_this_repository = named.iter().filter(|(address, _)| checkout.is_at(address));
    let branches =
        of_this_repository.map(|(_, revision)| revision).filter(|name| !["", "HEAD"].contains(&name.as_str()));
    if let Some(branch) = most_common(branches)
        && checkout.has_no_branch
    {
        checkout.branch = branch.trim_start_matches("refs/heads/").into();
    }
}

fn no_checkout() -> Failure {
    Failure::not_rendered("there is no checkout")
}

fn own_files<'r>(reader: &'r SourceReader) -> Rendered<Files<'r>> {
    let checkout = reader.inputs.checkout.as_ref().ok_or_else(no_checkout)?;
    reader.git(&checkout.address, &checkout.branch)
}

fn most_common<'a>(texts: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for text in texts {
        *counts.entry(text).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(text, _)| text)
}

/// None if there is no such path.
fn manifests_at(reader: &SourceReader, files: &Files, path: &str) -> Rendered<Vec<Value>> {
    let folder = match files.locate(path)? {
        None => return Ok(Vec::new()),
        Some(Located::File(file)) => return manifests::parse(&files.read(&file)?),
        Some(Located::Folder(folder)) => folder,
    };
    if files.has_file(&paths::child(&folder, "Chart.yaml"))? {
        let release = paths::file_name(&folder).to_lowercase().replace('_', "-");
        let release = if release.is_empty() { "root".into() } else { release };
        let templating = Templating { release, namespace: ARGO_CDS_NAMESPACE.into(), ..Templating::default() };
        return templating.run(reader, files, &folder);
    }
    let build = |kustomization| {
        let options = BuildOptions { is_unrestricted: true, inflates_charts: true, ..BuildOptions::default() };
        manifests::parse(&Build { files, folder: &folder, kustomization, options }.run(reader)?)
    };
    match kustomization_in(files, &folder).and_then(|found| found.map(build).transpose()) {
        Ok(Some(built)) => Ok(built),
        // The cluster still has the managers of a root that no longer builds.
        Ok(None) | Err(Failure::Fails(_)) => plain_manifests(files, &folder),
        Err(failure) => Err(failure),
    }
}

fn plain_manifests(files: &Files, folder: &str) -> Rendered<Vec<Value>> {
    let mut all = Vec::new();
    for name in files.list(folder)?.iter().filter(|name| paths::has_extension(name, &["yaml", "yml", "json"])) {
        all.extend(manifests::parse(&files.read(&paths::child(folder, name))?).unwrap_or_default());
    }
    Ok(all)
}
