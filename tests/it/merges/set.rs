//! An ApplicationSet with an Application for each tenant, through each kind of generator and in both languages.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{form::automated, repository::Origin};
use crate::support::{
    argo::API_VERSION,
    git::yaml,
    objects::{With, config_map, deployment, object},
};

#[derive(Clone, Copy, Debug, strum::VariantArray, strum::IntoStaticStr)]
pub enum Generator {
    List,
    GitFolders,
    GitFiles,
    Clusters,
    Matrix,
    Merge,
}

#[derive(Clone)]
pub struct Set {
    pub generator: Generator,
    pub is_go: bool,
    pub tenants: Vec<&'static str>,
    pub policy: Value,
}

impl Set {
    pub fn write(&self, origin: &Origin, namespace: &str, files: &mut BTreeMap<String, String>) -> Value {
        for tenant in &self.tenants {
            let name = tenant.to_lowercase().replace('_', "-");
            files.insert(format!("tenants/{tenant}/all.yaml"), yaml(&[config_map("", &name), deployment("", &name)]));
            files.insert(format!("tenants/{tenant}/about.json"), json!({"team": {"name": name}}).to_string());
        }
        files.insert("tenants/.hidden/all.yaml".into(), String::new());
        files.insert("tenants/draft/all.yaml".into(), String::new());
        let (generators, name, folder) = self.generators(origin);
        let source = json!({"repoURL": origin.url, "path": folder, "directory": {"include": "*.yaml"}});
        let spec = automated("", namespace)["spec"].take().with(json!({"source": source}));
        let template = json!({"metadata": {"name": format!("{}-{name}", origin.name)}, "spec": spec});
        let spec = json!({"goTemplate": self.is_go, "generators": generators, "template": template, "syncPolicy": self.policy});
        object(API_VERSION, "ApplicationSet", "argocd", &origin.name).with(json!({"spec": spec}))
    }

    /// With the templates of an Application's name and of its folder.
    fn generators(&self, origin: &Origin) -> (Vec<Value>, String, String) {
        let either = |go: &str, tags: &str| format!("{{{{ {} }}}}", if self.is_go { go } else { tags });
        let git = |choice: Value| json!({"git": json!({"repoURL": origin.url, "revision": "HEAD"}).with(choice)});
        let folders = git(json!({"directories": [{"path": "tenants/*"}, {"path": "tenants/draft", "exclude": true}]}));
        let of_path = either(".path.basenameNormalized", "path.basenameNormalized");
        let path = either(".path.path", "path");
        let element =
            |tenant: &&str| json!({"tenant": tenant, "name": tenant.to_lowercase().replace('_', "-"), "stage": "live"});
        let list = |elements: Vec<Value>| json!({"list": {"elements": elements}});
        let by_tenant = format!("tenants/{}", either(".tenant", "tenant"));
        match self.generator {
            Generator::List => {
                let draft = json!({"tenant": "draft", "name": "draft", "stage": "draft"});
                let generator = list(self.tenants.iter().map(element).chain([draft]).collect());
                let selected = generator.with(json!({"selector": {"matchLabels": {"stage": "live"}}}));
                (vec![selected], either(r#".tenant | lower | replace "_" "-" | trunc 20"#, "name"), by_tenant)
            }
            Generator::GitFolders => (vec![folders], of_path, path),
            Generator::GitFiles => {
                let name = either(r#"dig "team" "name" "none" . | trimSuffix "-x""#, "team.name");
                (vec![git(json!({"files": [{"path": "tenants/*.json"}]}))], name, path)
            }
            Generator::Clusters => {
                let of_tenant = |tenant| json!({"clusters": {"values": element(tenant)}});
                let generators = self.tenants.iter().map(of_tenant).chain([list(Vec::new())]).collect();
                let name = format!(
                    "{}-{}",
                    either(".values.tenant | normalize", "values.name"),
                    either(".nameNormalized", "name")
                );
                (generators, name, format!("tenants/{}", either(".values.tenant", "values.tenant")))
            }
            Generator::Matrix => {
                let file = git(json!({"files": [{"path": format!("{path}/about.json")}], "pathParamPrefix": "file"}));
                (
                    vec![json!({"matrix": {"generators": [folders, file]}})],
                    either("slugify 30 .team.name", "team.name"),
                    path,
                )
            }
            Generator::Merge => {
                let overrides = list(vec![
                    json!({"tenant": "Blue_Team", "name": "renamed"}),
                    json!({"tenant": "nobody", "name": "nobody"}),
                ]);
                let merge = json!({"mergeKeys": ["tenant"], "generators": [list(self.tenants.iter().map(element).collect()), overrides]});
                (vec![json!({"merge": merge})], either(r#"printf "%s" (default "none" .name)"#, "name"), by_tenant)
            }
        }
    }
}
