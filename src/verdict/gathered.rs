//! All that the tools say of one identity: the entries that name it, its stamps and its claims.

use super::owners;
use crate::{
    index::{Index, TrackedReader},
    model::{EntryFlags, Facts, Marks, ObjectId, ReadStatus, Stamps},
    tools::{Claim, IgnoredBecause, InferredOwner, Listing, Ownership, Stamp, Stamped, TOOLS, list_doubt, tool_of},
};

/// One identity that is to be judged.
pub struct Gathered<'a> {
    pub reader: &'a TrackedReader<'a>,
    pub id: &'a ObjectId,
    pub read_status: ReadStatus,
    /// Through a gap, what was last seen.
    pub facts: Option<&'a Facts>,
    pub inferred_owner: Option<InferredOwner>,
    /// The entries that make it a member.
    pub members: Vec<Listing<'a>>,
    /// The managers that list it as a hook, and those whose entries make it no member for another reason.
    pub hook_of: Vec<&'a ObjectId>,
    pub mentioned_by: Vec<&'a ObjectId>,
    /// Each stamp, and the managers that it names if it counts or is `Secondary`.
    pub stamps: Vec<(Stamp, Vec<Claim>)>,
}

impl<'a> Gathered<'a> {
    pub fn gather(reader: &'a TrackedReader<'a>, index: &'a Index, id: &'a ObjectId) -> Self {
        let others = index.other_spellings(id);
        let spellings = || [id].into_iter().chain(&others);
        // A tracking ID names one spelling, and looks like a copy on the others.
        let facts = spellings().filter_map(|id| index.facts(id)).min_by_key(|facts| facts.is(Marks::COPY));
        let mut gathered = Self {
            reader,
            id,
            read_status: index.read_status(id.at(), id.namespace()),
            facts,
            inferred_owner: facts.and_then(|facts| owners::infer(reader, id, facts)),
            members: Vec::new(),
            hook_of: Vec::new(),
            mentioned_by: Vec::new(),
            stamps: Vec::new(),
        };
        let mut listers: Vec<_> = spellings().flat_map(|id| index.listers(id)).collect();
        listers.sort();
        listers.dedup_by_key(|(manager, _)| *manager);
        for (manager, flags) in listers {
            gathered.add_entry(manager, flags);
        }
        gathered.stamps = gathered.stamped().map(|object| resolve_stamps(&object)).unwrap_or_default();
        gathered
    }

    fn add_entry(&mut self, manager: &'a ObjectId, flags: EntryFlags) {
        let Some((state, tool)) = self.reader.lister(manager).zip(tool_of(manager.kind())) else { return };
        let doubt = list_doubt(self.reader, manager, state);
        let entry =
            Listing { object: self.id, is_unseen: self.read_status.gap().is_some(), manager, state, flags, doubt };
        if flags.contains(EntryFlags::HOOK) || self.is_hook_to(manager) {
            self.hook_of.push(manager);
        } else if tool.is_member(&entry, self.live_stamps()) {
            self.members.push(entry);
        } else {
            self.mentioned_by.push(manager);
        }
    }

    pub fn live_stamps(&self) -> Option<&'a Stamps> {
        self.facts.map(|facts| &*facts.stamps)
    }

    /// The object as the tools are asked about it, if it is live.
    pub fn stamped(&self) -> Option<Stamped<'_>> {
        Some(Stamped {
            reader: self.reader,
            id: self.id,
            stamps: self.live_stamps()?,
            ownership: self.ownership(),
            listings: &self.members,
        })
    }

    pub fn ownership(&self) -> Ownership {
        match &self.inferred_owner {
            Some(owner) => owner.ownership,
            None if self.is(Marks::OWNED) => Ownership::Owned,
            None => Ownership::None,
        }
    }

    pub fn is(&self, marks: Marks) -> bool {
        self.facts.is_some_and(|facts| facts.is(marks))
    }

    pub fn is_hook_to(&self, manager: &ObjectId) -> bool {
        tool_of(manager.kind())
            .zip(self.live_stamps())
            .is_some_and(|(tool, stamps)| tool.is_hook(manager.kind(), stamps))
    }

    /// Whether it is a hook to the managers that list it; failing that, to one that it claims; failing that, to any.
    pub fn is_hook(&self, index: &Index) -> bool {
        if !self.members.is_empty() || !self.hook_of.is_empty() {
            return self.members.is_empty();
        }
        if self.claims().next().is_some() {
            return self.claims().any(|claim| self.is_hook_to(&claim.manager));
        }
        let mut kinds = index.interests.manager_kinds();
        self.live_stamps()
            .is_some_and(|stamps| kinds.any(|kind| tool_of(kind).is_some_and(|tool| tool.is_hook(kind, stamps))))
    }

    /// The claims, in the order in which they count.
    pub fn claims(&self) -> impl Iterator<Item = &Claim> + Clone {
        self.stamps.iter().filter(|(stamp, _)| stamp.ignored_because.is_none()).flat_map(|(_, claims)| claims)
    }

    /// The release that Helm's annotations name beside another tool's claim.
    pub fn secondary_claim(&self) -> Option<&Claim> {
        self.stamps.iter().filter(|(stamp, _)| stamp.ignored_because.is_some()).flat_map(|(_, claims)| claims).next()
    }
}

fn resolve_stamps(object: &Stamped) -> Vec<(Stamp, Vec<Claim>)> {
    let mut stamps = Vec::new();
    let mut resolved = Vec::new();
    let is_listing = |claim: &Claim| object.listings.iter().any(|entry| *entry.manager == claim.manager);
    for tool in TOOLS {
        for stamp in tool.stamps(object, &stamps) {
            let matters = matches!(stamp.ignored_because, None | Some(IgnoredBecause::Secondary));
            let mut claims = if matters { tool.resolve(object, &stamp) } else { Vec::new() };
            // Of several managers with one name, it means the one that lists it.
            if claims.iter().any(is_listing) {
                claims.retain(is_listing);
            }
            stamps.push(stamp);
            resolved.push(claims);
        }
    }
    stamps.into_iter().zip(resolved).collect()
}
