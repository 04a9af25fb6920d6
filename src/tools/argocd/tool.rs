//! Argo CD's answers to what is asked of every tool.

use super::{
    application::{self, Options},
    claims,
    config::Config,
    deletion,
    installations::Installations,
    names::{APPLICATION, COMPARE_OPTIONS, CONFIG, DEFAULT_LABEL_KEY, PROJECT, SYNC_OPTIONS, is_argo_cd},
    policy::Policy,
    tracking::{self, option, options},
};
use crate::{
    index::{EvidenceChanges, Index},
    model::{
        Destination, Details, EntryFlags, Gap, Interests, Kind, Manager, ManagerKind, Marks, Name, ObjectId, Origin,
        Reason, Settings, Stamps,
    },
    tools::{
        Claim, Document, Estate, Listing, Metadata, Stamp, Stamped,
        consequences::{Consequences, Request, Retirement},
        tool::{Kept, Tool},
    },
};

pub struct ArgoCd;

impl Tool for ArgoCd {
    fn interests(&self) -> Interests {
        let reaches = |route: &crate::model::Route| !route.argocd_destinations.is_empty();
        Interests {
            managers: vec![ManagerKind { kind: APPLICATION.clone(), short_name: "app", reaches, owns_storage: false }],
            configs: vec![CONFIG.clone()],
            evidence: vec![PROJECT.clone()],
            stored: Vec::new(),
        }
    }

    fn tracks_with(&self, label: &str) -> bool {
        label == DEFAULT_LABEL_KEY || label.contains("argocd.argoproj.io/")
    }

    fn keep<'a>(&self, id: &ObjectId, metadata: &'a Metadata, kept: &mut Kept<'a>) {
        tracking::keep(id, metadata, kept);
        if kept.is_for_deletion {
            kept.annotations_named(metadata, &super::names::WAVES);
        }
    }

    fn read_manager(&self, id: &ObjectId, document: &Document, settings: &Settings) -> Option<Manager> {
        let mut manager = application::read(id, document, settings);
        if settings.predicts_deletions {
            manager.state.deletion =
                Details::of(Policy::read(document, &manager.state.target.clone().unwrap_or_default()));
        }
        Some(manager)
    }

    fn origin(&self, _: &ObjectId, document: &Document) -> Origin {
        application::origin(document)
    }

    fn target(&self, id: &ObjectId, destination: &Destination, settings: &Settings) -> Option<Name> {
        application::target(id, destination, settings)
    }

    fn read_config(&self, document: Option<&Document>) -> Details {
        Details::of(
            document
                .map_or(Config { is_unreadable: true, ..Config::default() }, |document| Config::read(&document.data)),
        )
    }

    fn derive(&self, index: &mut Index, changes: &EvidenceChanges) {
        if changes.is_any {
            index.set_summary(&APPLICATION, Details::of(Installations::of(index)));
        }
    }

    fn applies_as(&self, _: &Kind, field_manager: &str, _: &Settings) -> bool {
        is_argo_cd(field_manager)
    }

    fn stamps(&self, object: &Stamped, _: &[Stamp]) -> Vec<Stamp> {
        claims::stamps(object)
    }

    fn resolve(&self, object: &Stamped, stamp: &Stamp) -> Vec<Claim> {
        claims::resolve(object, stamp)
    }

    fn unread_settings(&self, object: &Stamped) -> Option<Gap> {
        claims::unread_settings(object)
    }

    fn is_hook(&self, _: &Kind, stamps: &Stamps) -> bool {
        tracking::is_hook(stamps)
    }

    /// An entry without a sync status is a copy of a tracking ID, or a manifest that Argo CD is told to skip.
    fn is_member(&self, entry: &Listing, stamps: Option<&Stamps>) -> bool {
        match stamps {
            Some(stamps) => !(stamps.marks.contains(Marks::COPY) && entry.flags.contains(EntryFlags::NO_STATUS)),
            None if entry.is_unseen => !entry.flags.contains(EntryFlags::NO_STATUS),
            None => !entry.flags.contains(EntryFlags::NOT_APPLIED),
        }
    }

    fn omits(&self, object: &Stamped, application: &ObjectId) -> Result<bool, Gap> {
        claims::omits(object, application)
    }

    fn on_delete(&self, estate: &Estate, id: &ObjectId, request: Request) -> Option<Consequences> {
        deletion::on_delete(estate, id, request)
    }

    fn on_prune(&self, estate: &Estate, application: &ObjectId, leaving: &[ObjectId]) -> Option<Consequences> {
        deletion::on_prune(estate, application, leaving)
    }

    fn knows_finalizer(&self, finalizer: &str) -> bool {
        deletion::knows_finalizer(finalizer)
    }

    fn holds(&self, estate: &Estate, application: &ObjectId, object: &ObjectId) -> bool {
        deletion::holds(estate, application, object)
    }

    fn retirement(&self, estate: &Estate, application: &ObjectId) -> Retirement {
        deletion::retirement(estate, application)
    }

    fn lives_beside(&self, index: &Index, object: &ObjectId) -> bool {
        let installations = Installations::known(&crate::index::TrackedReader::new(index));
        installations.applying_to(object.cluster()).all.places.contains(&super::installations::place_of(object))
    }

    fn keep_mark(&self, stamps: &Stamps) -> Option<Reason> {
        let is_marked = options(stamps, SYNC_OPTIONS).any(|option| ["Prune=false", "Delete=false"].contains(&option))
            || options(stamps, COMPARE_OPTIONS).any(|option| option == "IgnoreExtraneous");
        is_marked.then_some(Reason::KeepPolicy)
    }

    /// The object's own option wins over its Application's.
    fn survives_pruning(&self, entry: &Listing, stamps: &Stamps) -> bool {
        match option(options(stamps, SYNC_OPTIONS), "Prune") {
            Some(value) => value == "false",
            None => Options::of(entry.state).never_prunes,
        }
    }
}
