//! How to bind a volume to the claim that it had, with nothing lost on the way.
//!
//! The volume is first reserved for the claim's name. Only then does a claim of that name go, so whoever makes the
//! next one gets this volume.

mod claim;
mod obstacles;

use serde_json::Value;

use super::{stranded::is_set_aside, users::Users};
use crate::{
    index::Index,
    model::{ClusterKind, ObjectId, Spec, Uid, VolumeSpec, kinds},
    tools::{Lookup, NotRead, binding_of, claim_of},
    verdict::{Graph, messages::name_some},
};

/// An object as it was when the steps were made. No step touches another of its name.
#[derive(Clone)]
pub struct ObjectWithUid {
    pub id: ObjectId,
    pub uid: Uid,
}

/// Each does nothing if it has been done before.
pub enum Step {
    Retain {
        volume: ObjectWithUid,
        is_set_aside: bool,
    },
    /// Makes the volume forget the UID of its claim, and keep the name.
    Reserve {
        volume: ObjectWithUid,
        former_claim: Uid,
    },
    Delete(ObjectWithUid),
    WaitUntilGone(ObjectWithUid),
    /// Unless the claim exists.
    Create {
        claim: ObjectId,
        manifest: Value,
    },
    WaitUntilBound(ObjectId),
}

pub struct Restoration {
    pub volume: ObjectId,
    pub claim: ObjectId,
    pub steps: Vec<Step>,
    pub notes: Vec<String>,
}

/// Why there are no steps.
pub struct Refusal(pub String);

impl From<NotRead> for Refusal {
    fn from(_: NotRead) -> Self {
        Self("the volumes, or the claims or Pods of that namespace, can't be read".into())
    }
}

/// `target` is a volume, or the claim that one had.
pub fn restore(lookup: &Lookup, target: &ObjectId) -> Result<Restoration, Refusal> {
    let index = lookup.index;
    lookup.live(&ClusterKind::new(target.cluster(), &kinds::VOLUME).id("", ""))?;
    let volume = if *target.kind() == *kinds::VOLUME { target.clone() } else { former_volume(lookup, target)? };
    let Some(Spec::Volume(spec)) = lookup.required_spec(&volume)? else {
        return Err(Refusal(format!("there is no {volume}")));
    };
    let claim = spec.claim.clone().ok_or_else(|| Refusal(format!("{volume} names no claim")))?;
    lookup.live(&claim)?;
    let mut restoration = Restoration { volume, claim, steps: Vec::new(), notes: Vec::new() };
    if is_in_use(index, &restoration.volume) {
        restoration.notes.push("It is bound already, so there is nothing to do.".into());
    } else {
        restoration.add_steps(lookup, spec)?;
    }
    Ok(restoration)
}

/// A volume that is only reserved has no UID of a claim, and so seems to be any claim's of that name.
fn is_in_use(index: &Index, volume: &ObjectId) -> bool {
    let is_reserved = matches!(index.spec(volume), Some(Spec::Volume(spec)) if spec.claim_uid.known().is_none());
    claim_of(index, volume).is_some_and(|claim| {
        let names_it = matches!(index.spec(claim), Some(Spec::Claim(spec)) if spec.volume.as_ref() == Some(volume));
        !index.is_terminating(claim) && !index.is_terminating(volume) && (names_it || !is_reserved)
    })
}

/// The one volume that the claim has lost or is losing; failing that, the one that it has.
fn former_volume(lookup: &Lookup, claim: &ObjectId) -> Result<ObjectId, Refusal> {
    let index = lookup.index;
    let had_it = |volume: &&ObjectId| {
        matches!(index.spec(volume), Some(Spec::Volume(spec)) if spec.claim.as_ref() == Some(claim))
            && !is_set_aside(index, volume)
    };
    let mut volumes: Vec<_> =
        index.objects(&ClusterKind::new(claim.cluster(), &kinds::VOLUME)).filter(had_it).collect();
    volumes.sort();
    let (in_use, lost): (Vec<_>, Vec<_>) = volumes.into_iter().partition(|volume| is_in_use(index, volume));
    match (&lost[..], in_use.first()) {
        ([only], _) | ([], Some(only)) => Ok((*only).clone()),
        ([], None) => Err(Refusal(format!("no volume has had {claim}, apart from any that was set aside"))),
        _ => Err(Refusal(format!("several volumes have had {claim}. Name one as pv/NAME: {}", name_some(lost)))),
    }
}

fn with_uid(index: &Index, id: &ObjectId) -> Result<ObjectWithUid, Refusal> {
    let uid = index.facts(id).and_then(|facts| facts.uid.known());
    Ok(ObjectWithUid { id: id.clone(), uid: uid.ok_or_else(|| Refusal(format!("{id} has no UID")))?.clone() })
}

impl Restoration {
    fn add_steps(&mut self, lookup: &Lookup, spec: &VolumeSpec) -> Result<(), Refusal> {
        let index = lookup.index;
        // Asked for before either can fail, so that one round of reads brings both.
        let claim_document = lookup.document(&self.claim);
        let volume_document = lookup.document(&self.volume)?;
        let claim_document = claim_document?;
        obstacles::check_volume(lookup, &self.volume, &volume_document)?;
        obstacles::check_claim(&self.claim, &claim_document, &self.volume, &volume_document)?;

        let successors_volume =
            binding_of(lookup, &self.claim)?.map(|binding| binding.volume).filter(|id| **id != self.volume);
        if let Some(other) = successors_volume {
            obstacles::check_policy_stays(lookup, other, &lookup.document(other)?)?;
            self.steps.push(Step::Retain { volume: with_uid(index, other)?, is_set_aside: true });
            self.notes.push(format!(
                "{other} may have been written to, so it is retained and set aside. Delete it once you have looked."
            ));
        }
        let volume = with_uid(index, &self.volume)?;
        self.steps.push(Step::Retain { volume: volume.clone(), is_set_aside: false });
        self.steps.extend(spec.claim_uid.known().map(|uid| Step::Reserve { volume, former_claim: uid.clone() }));

        // A claim that waits for a volume takes the reserved one as it is.
        let names_another =
            claim_document["spec"]["volumeName"].as_str().is_some_and(|name| name != self.volume.name());
        let must_go = names_another || index.is_terminating(&self.claim);
        if must_go {
            self.remove_claim(lookup)?;
        }
        if must_go || claim_document.is_null() {
            self.make_claim(lookup, &claim_document, &volume_document)?;
        }
        self.steps.push(Step::WaitUntilBound(self.volume.clone()));
        self.notes.push(
            "The volume keeps the policy `Retain`. With `Delete`, it would be erased at once while it is released."
                .into(),
        );
        Ok(())
    }

    fn remove_claim(&mut self, lookup: &Lookup) -> Result<(), Refusal> {
        let index = lookup.index;
        let claim = with_uid(index, &self.claim)?;
        if !index.is_terminating(&self.claim) {
            self.steps.push(Step::Delete(claim.clone()));
        }
        for pod in Users::new(lookup).pods_holding(&self.claim)? {
            if Graph(index).owners(&pod).next().is_some() {
                self.steps.push(Step::Delete(with_uid(index, &pod)?));
                self.notes.push(format!("{pod} holds the claim, and is restarted."));
            } else {
                self.notes.push(format!(
                    "{pod} holds the claim, and nothing would make it again. The steps wait until you delete it."
                ));
            }
        }
        self.steps.push(Step::WaitUntilGone(claim));
        Ok(())
    }

    fn make_claim(&mut self, lookup: &Lookup, claim_document: &Value, volume_document: &Value) -> Result<(), Refusal> {
        if let Some(maker) = claim::maker_of(lookup, &self.claim)? {
            self.notes
                .push(format!("{maker} makes the claim again. If the last step times out, have it reconcile now."));
        } else if self.claim.namespace_id().is_some_and(|namespace| lookup.index.is_terminating(&namespace)) {
            return Err(Refusal(format!(
                "the namespace is being deleted. Set the reclaim policy of {} to Retain now, and ask again once the namespace has been made anew",
                self.volume
            )));
        } else {
            if let Some(namespace) = self.claim.namespace_id().filter(|id| matches!(lookup.live(id), Ok(None))) {
                self.notes.push(format!("{namespace} doesn't exist. Create it first."));
            }
            let manifest = claim::manifest(&self.claim, claim_document, volume_document);
            self.steps.push(Step::Create { claim: self.claim.clone(), manifest });
            self.notes.push(
                "Nothing would make the claim by itself, so the steps do. Put it back into Git too, if it has left."
                    .into(),
            );
        }
        Ok(())
    }
}
