//! `--fetch`: the one step that uses the network, and the caller's own credentials.

use std::{
    collections::{BTreeSet, HashMap},
    process::Command,
    sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError},
    time::Duration,
};

use serde_json::Value;

use super::{
    failure::{Failure, Rendered},
    manifests::string,
    private_folder::PrivateFolder,
    program, repository,
    tree::Tree,
};

const MAX_TIME: Duration = Duration::from_secs(120);

/// Something in a registry or a chart repository.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Package {
    /// Without a scheme it is a registry's.
    pub repository: String,
    /// Empty if the repository is the package's own.
    pub name: String,
    /// A version, a range or a digest; empty for the latest.
    pub version: String,
    pub is_chart: bool,
    pub is_plain_http: bool,
}

type Download = Arc<OnceLock<Rendered<Arc<Tree>>>>;

/// Fetches each package once.
pub struct Fetcher {
    /// `None` without `--fetch`.
    trusted: Option<BTreeSet<String>>,
    downloads: Mutex<HashMap<Package, Download>>,
}

fn without_oci_scheme(repository: &str) -> &str {
    repository.trim_start_matches("oci://").trim_end_matches('/')
}

impl Fetcher {
    pub fn disabled() -> Self {
        Self { trusted: None, downloads: Mutex::default() }
    }

    pub fn trusting(repositories: impl IntoIterator<Item = String>) -> Self {
        let trusted = repositories.into_iter().map(|repository| without_oci_scheme(&repository).to_owned()).collect();
        Self { trusted: Some(trusted), ..Self::disabled() }
    }

    pub(super) fn fetch(&self, package: &Package) -> Rendered<Arc<Tree>> {
        let place = repository::name(&package.repository);
        let Some(trusted) = &self.trusted else {
            return Err(Failure::not_rendered(format!("it needs something from {place}; pass --fetch")));
        };
        if !trusted.contains(without_oci_scheme(&package.repository)) {
            return Err(Failure::not_rendered(format!("{place} is a new repository, from which nothing is fetched")));
        }
        let is_a_name =
            |part: &str| part.starts_with(char::is_alphanumeric) && !part.contains([':', '@', '%', '?', '#', '\\']);
        if !package.name.is_empty() && !package.name.split('/').all(is_a_name) {
            return Err(Failure::not_rendered("its chart's name is an address or a path"));
        }
        let download =
            self.downloads.lock().unwrap_or_else(PoisonError::into_inner).entry(package.clone()).or_default().clone();
        download.get_or_init(|| pull(package).map(Arc::new)).clone()
    }
}

fn pull(package: &Package) -> Rendered<Tree> {
    let folder = PrivateFolder::empty()?;
    let (name, mut command) =
        if package.is_chart { ("helm", helm_pull(package)) } else { ("flux", flux_pull(package)) };
    let result = program::run(command.current_dir(folder.path()), Vec::new(), MAX_TIME);
    if let Err(failure) = result.map_err(|error| program::missing(name, error))? {
        // The address may hold a password.
        let cause =
            failure.cause().replace(without_oci_scheme(&package.repository), &repository::name(&package.repository));
        // The manager has other credentials and another network, so it may well succeed.
        return Err(Failure::not_rendered(cause));
    }
    if !package.is_chart {
        return Tree::of_folder(folder.path());
    }
    let chart = std::fs::read_dir(folder.path())?.flatten().find(|entry| entry.path().join("Chart.yaml").is_file());
    Tree::of_folder(&chart.ok_or_else(|| Failure::not_rendered("what was fetched is no chart"))?.path())
}

fn helm_pull(Package { repository, name, version, is_plain_http, .. }: &Package) -> Command {
    let mut helm = Command::new("helm");
    helm.args(["pull", "--untar"]).args(is_plain_http.then_some("--plain-http"));
    let is_digest = version.starts_with("sha256:");
    helm.args((!version.is_empty() && !is_digest).then(|| format!("--version={version}")));
    if !repository.starts_with("http") {
        let chart = format!("oci://{}/{name}", without_oci_scheme(repository));
        let digest = if is_digest { format!("@{version}") } else { String::new() };
        helm.arg(format!("{}{digest}", chart.trim_end_matches('/')));
    } else if let Some(alias) = alias_of(repository) {
        helm.args(["--", &format!("{alias}/{name}")]);
    } else {
        helm.args([&format!("--repo={repository}"), "--", name]);
    }
    helm
}

/// Helm uses the credentials of `helm repo add` only for a repository that is called by its name.
fn alias_of(repository: &str) -> Option<&'static str> {
    static ADDED: LazyLock<Vec<Value>> = LazyLock::new(|| {
        let listed = Command::new("helm").args(["repo", "list", "--output=json"]).output();
        listed.ok().and_then(|listed| serde_json::from_slice(&listed.stdout).ok()).unwrap_or_default()
    });
    ADDED
        .iter()
        .find(|added| without_oci_scheme(string(&added["url"])) == without_oci_scheme(repository))
        .map(|added| string(&added["name"]))
}

fn flux_pull(Package { repository, version, is_plain_http, .. }: &Package) -> Command {
    let separator = if version.starts_with("sha256:") { '@' } else { ':' };
    let mut flux = Command::new("flux");
    flux.args([
        "pull",
        "artifact",
        "--output=.",
        &format!("oci://{}{separator}{version}", without_oci_scheme(repository)),
    ]);
    flux.args(is_plain_http.then_some("--insecure-registry"));
    flux
}
