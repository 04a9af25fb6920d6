//! Which objects Argo CD takes for an Application's own: not its list, but whatever is live and stamped for it.

use super::{
    application, config,
    installations::controller_of,
    names::{CONFIG, DEFAULT_LABEL_KEY, INSTALLATION_ID, INSTANCE_LABEL, PROJECT, TRACKING_ID, is_argo_cd},
    project::{self, DestinationCluster, Project},
    specs::is_among,
};
use crate::{
    index::{Index, ManagerRecord, ParentKey},
    model::{
        ApplicationSpec, ArgoConfig, ClusterKind, Effect, ManagerState, Marks, ObjectId, Spec, Stamps, Version, Why,
        kinds,
    },
    tools::{
        consequences::{Goes, doubt_if, keep_if},
        control_plane::token_account,
        lookup::{Lookup, NotRead},
    },
};

/// An Application, with all that decides which objects are its own.
pub struct Application<'a> {
    pub lookup: &'a Lookup<'a>,
    pub id: &'a ObjectId,
    pub record: &'a ManagerRecord,
    pub spec: &'a ApplicationSpec,
    pub version: Option<Version>,
    pub project_id: ObjectId,
    pub project: ProjectState,
    /// The label by which it is tracked, if it isn't by annotation.
    pub label: Option<&'a str>,
    config: Option<&'a ArgoConfig>,
    /// As its stamps spell it.
    instance: String,
    are_settings_read: bool,
}

/// What is known of an Application's project.
pub enum ProjectState {
    Known(Box<Project>),
    Unknown,
    /// It doesn't exist, or doesn't admit the Application's namespace.
    Unusable,
}

/// How an Application's stamps spell its name.
pub fn instance_name(id: &ObjectId, state: &ManagerState) -> String {
    let is_at_home = controller_of(id, state).namespace == *id.namespace();
    if is_at_home { id.name().to_owned() } else { format!("{}_{}", id.namespace(), id.name()) }
}

/// Before Argo CD 3 the default was the label, and what it has stamped shows which one applies.
fn seems_to_track_by_label(index: &Index, instance: &str, key: &str) -> bool {
    let stamped = || index.children_of(&ParentKey::Stamp(instance.into())).filter_map(|id| index.facts(id));
    let has_written_label =
        |stamps: &Stamps| stamps.label_pair(key).is_some_and(|label| stamps.has_author(label, is_argo_cd));
    stamped().all(|facts| facts.stamps.annotation(TRACKING_ID).is_none())
        && stamped().any(|facts| has_written_label(&facts.stamps))
}

impl<'a> Application<'a> {
    /// `None` if it isn't an Application that could be read.
    pub fn of(lookup: &'a Lookup<'a>, id: &'a ObjectId) -> Option<Self> {
        let index = lookup.index;
        let (record, Spec::Application(spec)) = (index.manager(id)?, index.spec(id)?) else { return None };
        let place = controller_of(id, record.state());
        let installations = &index.summaries().installations;
        let config = installations.config(&place);
        let instance = instance_name(id, record.state());
        let key = config.map_or(DEFAULT_LABEL_KEY, ArgoConfig::label_key);
        let is_by_label =
            config.and_then(ArgoConfig::is_by_label).unwrap_or_else(|| seems_to_track_by_label(index, &instance, key));
        let settings = CONFIG.key(id.cluster());
        let gap = index.watch_status(&settings.at, settings.name.as_ref(), &place.namespace).gap();
        let project_name = record.state().project.as_deref().unwrap_or("default");
        let mut application = Self {
            version: installations.version(&place, &index.settings),
            project_id: ClusterKind::new(id.cluster(), &PROJECT).id(&place.namespace, project_name),
            project: ProjectState::Unknown,
            are_settings_read: gap.is_none() && config.is_none_or(|config| !config.is_unreadable),
            label: is_by_label.then_some(key),
            lookup,
            id,
            record,
            spec,
            config,
            instance,
        };
        application.project = application.read_project().unwrap_or(ProjectState::Unknown);
        Some(application)
    }

    pub fn state(&self) -> &'a ManagerState {
        self.record.state()
    }

    fn read_project(&self) -> Result<ProjectState, NotRead> {
        let Some(Spec::Project(own)) = self.lookup.spec(&self.project_id)? else { return Ok(ProjectState::Unusable) };
        let is_at_home = self.id.namespace() == self.project_id.namespace();
        let has_synced = self.state().doubt.is_none() && self.record.entries().len() > self.spec.not_synced.len();
        if !is_at_home && !has_synced && !project::admits(own, self.id.namespace()).ok_or(NotRead)? {
            return Ok(ProjectState::Unusable);
        }
        let mut project = Project::default();
        project.add(own);
        let globals = self.config.map_or(Some(&[][..]), |config| config.global_projects.as_deref()).ok_or(NotRead)?;
        for global in globals.iter().filter(|global| project::selects(global, own)) {
            let id = self.project_id.beside(&PROJECT, &global.project_name);
            // Argo CD stops at the first that is missing.
            let Some(Spec::Project(spec)) = self.lookup.spec(&id)? else { break };
            project.add(spec);
        }
        Ok(ProjectState::Known(Box::new(project)))
    }

    /// The ownerless objects in its cluster that carry its stamp, in no order.
    pub fn stamped(&self) -> impl Iterator<Item = &'a ObjectId> {
        let index = self.lookup.index;
        let is_stamped = |id: &&ObjectId| {
            self.state().target.as_ref() == Some(id.cluster())
                && index.facts(id).is_some_and(|facts| self.has_stamped(id, &facts.stamps) == Ok(true))
        };
        index.children_of(&ParentKey::Stamp((*self.instance).into())).filter(is_stamped)
    }

    pub fn has_stamped(&self, id: &ObjectId, stamps: &Stamps) -> Result<bool, NotRead> {
        let Some(key) = self.label else {
            let installation = self.config.and_then(|config| config.installation_id.as_ref());
            return Ok(stamps.annotation(TRACKING_ID).is_some_and(|name| **name == *self.instance)
                && stamps.annotation(INSTALLATION_ID).filter(|id| !id.is_empty()) == installation);
        };
        match stamps.label(key) {
            Some(name) => Ok(**name == *self.instance),
            None if [DEFAULT_LABEL_KEY, INSTANCE_LABEL].contains(&key) => Ok(false),
            // An installation's own label is kept only where Argo CD is seen to have written the object.
            None => Ok(self.lookup.document(id)?["metadata"]["labels"][key] == *self.instance),
        }
    }

    pub fn surely_has_not_stamped(&self, id: &ObjectId) -> bool {
        let Ok(Some(stamps)) = self.lookup.live(id) else { return false };
        self.are_settings_read && self.has_stamped(id, stamps) == Ok(false)
    }

    pub fn lists_as_synced(&self, id: &ObjectId) -> bool {
        self.lookup.index.entry_flags(self.id, id).is_some() && !is_among(&self.spec.not_synced, id)
    }

    /// The tests that deletion and pruning share.
    pub fn may_delete(&self, id: &ObjectId, stamps: &Stamps) -> Goes {
        doubt_if(!self.are_settings_read, Why::Unread)?;
        keep_if(!self.has_stamped(id, stamps)?, Why::NotStamped)?;
        let has_inferred_owner = *id.kind() == *kinds::ENDPOINTS || token_account(id, stamps).is_some();
        keep_if(stamps.marks.contains(Marks::OWNED) || has_inferred_owner, Why::HasOwner)?;
        // What Argo CD has synced, it is permitted to touch, whatever we make of its rules.
        match (self.rules_permit(id), self.lists_as_synced(id)) {
            (Some(true), _) => Ok(()),
            (_, true) => doubt_if(self.state().doubt.is_some(), Why::ListInDoubt),
            (Some(false), false) => Err(Effect::kept(Why::NotPermitted)),
            (None, false) => Err(NotRead.into()),
        }
    }

    fn rules_permit(&self, id: &ObjectId) -> Option<bool> {
        let server = application::server(self.state());
        if config::excludes(self.config, id.kind(), server) {
            return Some(false);
        }
        let ProjectState::Known(project) = &self.project else { return None };
        let name = self.state().destination.as_ref().map(|destination| &*destination.name);
        let default_name = (server == Some("https://kubernetes.default.svc")).then_some("in-cluster");
        project.permits(id, DestinationCluster { name: name.filter(|name| !name.is_empty()).or(default_name), server })
    }
}
