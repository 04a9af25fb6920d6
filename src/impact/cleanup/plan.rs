//! Decides which orphans go. What is in use depends on the plan, and the plan on what is in use.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{
    class::{Choice, Class, Orphan, can_be_unused},
    examine::{Examined, examine},
};
use crate::{
    index::Index,
    model::ObjectId,
    tools::Lookup,
    verdict::{OwnerState, messages::name_some, owners_of},
};

/// Longer than any chain of users: a route uses a Service, which a Pod uses, and so on.
const MAX_ROUNDS: usize = 8;

/// For each object that the plan deletes, the orphan that takes it.
type DeletedBy<'a> = HashMap<&'a ObjectId, &'a ObjectId>;

/// How orphans are to be sorted.
pub struct SortOptions<'a> {
    /// The classes that may be deleted, besides `Unused`.
    pub included: &'a [Class],
    /// A script is under way, so the dependents of what it has deleted may still be on their way out.
    pub is_under_way: bool,
}

impl SortOptions<'_> {
    /// Users come before what they use.
    pub fn sort(&self, lookup: &Lookup, choices: &[Choice]) -> Vec<Orphan> {
        let mut examined = examine(lookup, choices);
        if self.is_under_way {
            for orphan in &mut examined {
                orphan.users.retain(|user| !is_being_collected(lookup.index, user, MAX_ROUNDS));
                orphan.mentions.retain(|holder, _| !is_being_collected(lookup.index, holder, MAX_ROUNDS));
            }
        }
        // The plan starts empty and only grows, so stopping early errs on the side of keeping.
        let mut deleted_by = DeletedBy::default();
        let mut orphans = Vec::new();
        for _ in 0..MAX_ROUNDS {
            orphans = examined.iter().map(|orphan| self.classify(orphan, &deleted_by)).collect();
            let planned = examined.iter().zip(&orphans).filter(|(_, orphan): &(_, &Orphan)| orphan.is_planned);
            let next = planned.flat_map(|(orphan, _)| orphan.takes.iter().map(|taken| (taken, &orphan.id))).collect();
            if deleted_by == next {
                break;
            }
            deleted_by = next;
        }
        put_users_first(&mut orphans);
        orphans
    }

    fn classify(&self, orphan: &Examined, deleted_by: &DeletedBy) -> Orphan {
        let stays = |id: &ObjectId| !deleted_by.contains_key(id);
        let used_by: Vec<_> = orphan.users.iter().filter(|user| stays(user)).cloned().collect();
        let mut classes = orphan.classes.clone();
        if !used_by.is_empty() {
            let what = if orphan.takes.len() > 1 { "It, or what goes with it," } else { "It" };
            classes.insert(Class::InUse, format!("{what} is used by {}", name_some(&used_by)));
        }
        let mut mentions = orphan.mentions.iter().filter(|(holder, _)| stays(holder) && !orphan.users.contains(holder));
        if let Some((holder, named)) = mentions.next() {
            let name =
                if *named == orphan.id { "Its name".into() } else { format!("{named} goes with it, and that name") };
            classes.entry(Class::Review).or_insert(format!("{name} is in {holder}."));
        }
        if classes.is_empty() && can_be_unused(orphan.id.kind()) {
            classes.insert(Class::Unused, "Nothing that stays refers to it.".into());
        } else if classes.is_empty() {
            classes.insert(Class::Review, "It can't be told what uses an object of this kind.".into());
        }
        let referring = orphan.users.iter().chain(orphan.mentions.keys());
        let after: BTreeSet<_> = referring.filter_map(|user| deleted_by.get(user)).map(|&user| user.clone()).collect();
        let is_allowed = |class: &Class| *class == Class::Unused || self.included.contains(class);
        Orphan {
            id: orphan.id.clone(),
            is_planned: orphan.is_predicted && orphan.id.is_local() && classes.keys().all(is_allowed),
            classes: classes.keys().copied().collect(),
            message: classes.into_values().collect::<Vec<_>>().join(" "),
            used_by,
            after: after.into_iter().collect(),
        }
    }
}

/// Whether it has owners, and each is gone or being collected itself.
fn is_being_collected(index: &Index, id: &ObjectId, depth: usize) -> bool {
    let owners = owners_of(index, id);
    !owners.is_empty()
        && owners.iter().all(|owner| match owner.state {
            OwnerState::Gone | OwnerState::Replaced => true,
            OwnerState::Found => depth > 0 && is_being_collected(index, &owner.id, depth - 1),
            _ => false,
        })
}

/// Of those at one depth, what cascades comes last.
fn put_users_first(orphans: &mut [Orphan]) {
    let mut depths = HashMap::<ObjectId, usize>::default();
    for _ in 0..MAX_ROUNDS {
        for orphan in orphans.iter() {
            let depth = orphan.after.iter().map(|user| depths.get(user).map_or(1, |depth| depth + 1)).max();
            depths.insert(orphan.id.clone(), depth.unwrap_or_default());
        }
    }
    orphans.sort_by_key(|orphan| (depths[&orphan.id], orphan.classes.contains(&Class::Cascades)));
}
