//! The data at risk in the shape of `risks`' JSON.

use k8s_openapi::jiff::Timestamp;
use serde::Serialize;

use super::edits::EditItem;
use crate::{
    answer::gap_of,
    api::{Gap, ObjectReference},
    cli::flags::{Invocation, context_flag},
    impact::{
        risks::{self, Action, Detail, Risk, RiskGaps, Trigger},
        volume_to_retain,
    },
    index::Index,
    model::{ObjectId, RiskState, Unread, shell, text::titled},
    report,
    tools::{Lookup, size_of},
};

const RETAIN: &str = r#"--type=merge -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'"#;

#[derive(Serialize)]
pub struct Risks {
    /// The gravest first.
    pub items: Vec<RiskItem>,
    /// Those that end the exposure of the items.
    pub edits: Vec<EditItem>,
    pub gaps: Vec<Gap>,
    /// Only an answer from Git alone has any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
}

#[derive(Serialize)]
pub struct RiskItem {
    #[serde(skip)]
    pub id: ObjectId,
    /// With its size, if it has one.
    #[serde(skip)]
    pub title: String,
    #[serde(skip)]
    pub has_edits: bool,
    object: ObjectReference,
    pub state: RiskState,
    pub triggers: Vec<TriggerItem>,
    pub fix: Vec<String>,
    #[serde(flatten)]
    pub stranding: Option<StrandingItem>,
    /// The command that prints how to keep using its volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restore: Option<String>,
}

#[derive(Serialize)]
pub struct StrandingItem {
    pub claim: ObjectReference,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successor: Option<ObjectReference>,
}

#[derive(Serialize)]
pub struct TriggerItem {
    #[serde(skip)]
    pub id: ObjectId,
    pub action: Action,
    object: ObjectReference,
    pub advice: String,
}

impl Risks {
    pub fn of(index: &Index, data: &[ObjectId], invocation: &Invocation, shows: impl Fn(&Risk) -> bool) -> Self {
        let lookup = Lookup::new(index, None);
        let mut items = Vec::new();
        let mut unread = RiskGaps::default();
        let mut needed = Vec::new();
        for risk in risks::find(&lookup, data, Detail::Whole) {
            unread.add(&risk);
            if shows(&risk) {
                needed.push((risk.object.clone(), risk.edits.clone()));
                items.push(RiskItem::of(&lookup, risk, invocation));
            }
        }
        let edits = risks::group_edits(index, needed).iter().map(EditItem::of).collect();
        items.sort_by_key(|item| item.state);
        Self { items, edits, gaps: unread.all(index).into_iter().map(gap_of).collect(), assumptions: Vec::new() }
    }

    /// With what making up a cluster from Git has lacked and assumed.
    pub fn resting_on(mut self, gaps: Vec<Unread>, assumptions: Vec<String>) -> Self {
        self.gaps.extend(gaps.into_iter().map(gap_of));
        Self { assumptions, ..self }
    }
}

impl RiskItem {
    fn of(
        lookup: &Lookup,
        Risk { object, state, triggers, edits, stranding, .. }: Risk,
        invocation: &Invocation,
    ) -> Self {
        let index = lookup.index;
        let trigger = |Trigger { action, object, advice, .. }| TriggerItem {
            object: report::live_reference(index, &object),
            id: object,
            action,
            advice,
        };
        let retain = |volume: ObjectId| {
            let name = shell::quote(&format!("persistentvolume/{}", volume.name()));
            let flags = shell::line(context_flag(volume.cluster(), &index.settings, &invocation.kubeconfig));
            format!("kubectl patch {name} {RETAIN} {flags}").trim_end().to_owned()
        };
        let volume = volume_to_retain(lookup, &object).filter(|_| !index.settings.is_from_git);
        let restore =
            |volume: &ObjectId| invocation.command(&["restore", &format!("pv/{}", volume.name())], volume.cluster());
        Self {
            object: report::live_reference(index, &object),
            restore: volume
                .as_ref()
                .filter(|_| [RiskState::Deleting, RiskState::Stranded].contains(&state))
                .map(restore),
            fix: volume.filter(|_| state != RiskState::Stranded).map(retain).into_iter().collect(),
            stranding: stranding.map(|stranding| StrandingItem {
                claim: report::reference(&stranding.claim),
                since: stranding.since,
                successor: stranding.successor().map(|claim| report::live_reference(index, claim)),
            }),
            has_edits: !edits.is_empty(),
            title: titled(&object, size_of(index, &object)),
            id: object,
            state,
            triggers: triggers.into_iter().map(trigger).collect(),
        }
    }
}
