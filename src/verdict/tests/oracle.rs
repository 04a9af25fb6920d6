//! The rules of docs/rules.md by brute force, on the model's own types. It uses none of the product's code.

use std::collections::{BTreeMap, BTreeSet};

use super::model::{
    Key,
    Kind::{self, Application, ConfigMap, Kustomization, Secret},
    Manager, Member, Thing, View,
};

type Identity = (Key, &'static str);

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Recorded,
    Remote,
    Unreadable,
    ClaimsOnly,
    Gone,
    External,
    /// Its kind is hidden, so whether it exists is unknown.
    Unseen,
    LiveRelease,
}

struct Oracle<'a> {
    view: &'a View,
    lines: BTreeSet<String>,
}

fn name((kind, number): Key) -> String {
    if kind == Secret { format!("Release/{number}") } else { format!("{kind:?}/{number}") }
}

/// Every membership and finding. Undetermined findings come without their reason.
pub fn evaluate(view: &View) -> BTreeSet<String> {
    let mut oracle = Oracle { view, lines: BTreeSet::new() };
    let mut identities = BTreeSet::new();
    for (&key, thing) in &view.things {
        match thing {
            Thing::Member(_) => drop(identities.insert((key, view.namespace(key.0)))),
            Thing::Release { is_live } if *is_live => oracle.membership(key),
            Thing::Release { .. } => {}
            Thing::Manager(manager) => {
                oracle.membership(key);
                for id in oracle.entries(key, manager).into_keys() {
                    let lacks_namespace = id.1.is_empty() && view.served.get(&id.0.0) == Some(&true);
                    if manager.is_remote {
                        oracle.say(&name(key), true, "Remote RemoteDestination", id);
                    } else if lacks_namespace || oracle.hides(id.0.0) {
                        oracle.say(&name(key), false, "", id);
                    }
                    identities.extend((!manager.is_remote && !lacks_namespace).then_some(id));
                }
            }
        }
    }
    identities.into_iter().for_each(|id| oracle.judge(id));
    oracle.lines
}

impl Oracle<'_> {
    fn say(&mut self, subject: &str, is_sure: bool, finding: &str, ((kind, number), namespace): Identity) {
        let finding = if is_sure { finding } else { "Undetermined" };
        self.lines.insert(format!("{subject} {finding} {kind:?}/{namespace}/{number}"));
    }

    fn membership(&mut self, key: Key) {
        let state = match self.state(key) {
            State::Unseen => State::Unreadable,
            State::LiveRelease => State::ClaimsOnly,
            state => state,
        };
        self.lines.insert(format!("{} is {state:?}", name(key)));
    }

    fn hides(&self, kind: Kind) -> bool {
        self.view.hidden.contains(&kind)
    }

    fn doubts(&self, manager: Key) -> bool {
        self.hides(manager.0) || matches!(self.view.things.get(&manager), Some(Thing::Manager(m)) if m.in_doubt)
    }

    fn state(&self, key: Key) -> State {
        match self.view.things.get(&key) {
            Some(Thing::Manager(manager)) if manager.is_remote => State::Remote,
            Some(Thing::Manager(manager)) if manager.list.is_none() => State::Unreadable,
            Some(Thing::Manager(_)) => State::Recorded,
            Some(Thing::Release { is_live: true }) if !self.hides(Secret) => State::LiveRelease,
            _ if key.0 == Secret && (self.hides(Secret) || self.hides(ConfigMap)) => State::ClaimsOnly,
            _ if !self.view.served.contains_key(&key.0) => State::External,
            _ if self.hides(key.0) => State::Unseen,
            _ => State::Gone,
        }
    }

    /// The aligned entries, each with whether it is to be pruned.
    fn entries(&self, (tool, _): Key, manager: &Manager) -> BTreeMap<Identity, bool> {
        let mut entries = BTreeMap::new();
        for entry in manager.list.iter().flatten() {
            let namespace =
                match self.view.served.get(&entry.key.0).filter(|_| !manager.is_remote || entry.key.0 == ConfigMap) {
                    Some(false) => "",
                    Some(true) if tool == Application => "ns",
                    _ => entry.namespace(),
                };
            *entries.entry((entry.key, namespace)).or_insert(true) &= entry.prunes && tool == Application;
        }
        entries
    }

    fn listers(&self, id: Identity) -> Vec<(Key, bool)> {
        let listing = self.view.things.iter().filter_map(|(&key, thing)| match thing {
            Thing::Manager(manager) if !manager.is_remote => Some((key, *self.entries(key, manager).get(&id)?)),
            _ => None,
        });
        listing.collect()
    }

    fn judge(&mut self, id: Identity) {
        let live = if let Some(Thing::Member(member)) = self.view.things.get(&id.0) { Some(member) } else { None };
        let listers = self.listers(id);
        if live.is_some_and(|member| member.is_hook) {
            return;
        }
        self.judge_shared(id, &listers, live.is_some());
        let Some(member) = live else {
            let reason =
                if self.view.served.contains_key(&id.0.0) { "Missing Absent" } else { "Missing KindNotServed" };
            for &(manager, _) in listers.iter().filter(|(_, prunes)| !prunes) {
                self.say(&name(manager), !self.doubts(manager) && !self.hides(id.0.0), reason, id);
            }
            return;
        };
        let by_label =
            |tool, number: Option<u8>| number.filter(|_| member.owner.is_none()).map(|number| (tool, number));
        let by_id = member.argo.filter(|_| !member.id_is_copied).map(|number| (Application, number));
        let release = by_label(Secret, member.helm);
        let mut claims: Vec<_> = by_label(Kustomization, member.flux).into_iter().chain(by_id).collect();
        if claims.is_empty() {
            claims.extend(release);
        }
        if listers.is_empty() {
            self.judge_unlisted(id, member, &claims);
        } else if !self.hides(id.0.0) {
            self.judge_listed(id, member, &listers, &claims, release);
        }
        if !self.hides(id.0.0) {
            self.judge_owner(id, member);
        }
    }

    fn judge_shared(&mut self, id: Identity, listers: &[(Key, bool)], is_live: bool) {
        // An object that can't be seen may be marked for a Kustomization to leave alone.
        let counts = |manager: &Key| manager.0 == Application || is_live || !self.hides(id.0.0);
        let rivals: Vec<_> = listers.iter().map(|&(manager, _)| manager).filter(counts).collect();
        for &manager in rivals.iter().filter(|_| rivals.len() > 1) {
            let is_sure = !self.doubts(manager) && rivals.iter().any(|&other| other != manager && !self.doubts(other));
            self.say(&name(manager), is_sure, "Contested SharedMember", id);
        }
    }

    fn orphan(&mut self, id: Identity, member: &Member, holder: Key, is_sure: bool, reason: &str) {
        let sees_all = [id.0.0, Application, Kustomization].iter().all(|&kind| !self.hides(kind));
        self.say(&name(holder), is_sure && sees_all, if member.is_kept { "Retained KeepPolicy" } else { reason }, id);
    }

    fn judge_unlisted(&mut self, id: Identity, member: &Member, claims: &[Key]) {
        claims.iter().for_each(|&claim| self.membership(claim));
        let with = |states: &[State]| claims.iter().copied().find(|&claim| states.contains(&self.state(claim)));
        if claims.is_empty()
            || with(&[State::Unreadable, State::ClaimsOnly, State::LiveRelease, State::External]).is_some()
        {
            return;
        }
        if let Some(remote) = with(&[State::Remote]) {
            return self.say(&name(remote), false, "", id);
        }
        let reason = if self.state(claims[0]) == State::Gone { "Orphaned ManagerGone" } else { "Orphaned NotListed" };
        self.orphan(id, member, claims[0], !claims.iter().any(|&claim| self.doubts(claim)), reason);
    }

    fn judge_listed(
        &mut self,
        id: Identity,
        member: &Member,
        listers: &[(Key, bool)],
        claims: &[Key],
        release: Option<Key>,
    ) {
        let managers: Vec<_> = listers.iter().map(|&(manager, _)| manager).collect();
        if listers.iter().all(|&(_, prunes)| prunes) {
            let holder = claims.iter().find(|claim| managers.contains(claim)).unwrap_or(&managers[0]);
            self.orphan(id, member, *holder, !managers.iter().any(|&m| self.doubts(m)), "Orphaned AwaitingPrune");
        }
        if let Some(release) = release.filter(|&release| self.state(release) == State::LiveRelease) {
            managers.iter().for_each(|&m| self.say(&name(m), !self.doubts(m), "Contested HelmReleaseLive", id));
            self.say(&name(release), managers.iter().any(|&m| !self.doubts(m)), "Contested HelmReleaseLive", id);
        }
        let foreign = [State::Unreadable, State::External, State::ClaimsOnly, State::Unseen];
        if claims.iter().any(|&claim| foreign.contains(&self.state(claim))) {
            managers.iter().for_each(|&manager| self.say(&name(manager), false, "", id));
        }
    }

    fn judge_owner(&mut self, id: Identity, member: &Member) {
        let Some((owner, uid)) = member.owner else { return };
        let (is_sure, reason) = match (self.view.served.get(&owner.0), self.view.things.get(&owner)) {
            (Some(true), _) if id.1.is_empty() => (true, "OwnerUnresolvable"),
            (scope, _) if scope.is_none() || self.hides(owner.0) => (false, ""),
            (_, Some(Thing::Member(live))) if live.uid == uid => return,
            (_, Some(_)) => (true, "OwnerReplaced"),
            (_, None) => (true, "OwnerGone"),
        };
        let subject = if id.1.is_empty() { "ClusterOwnershipReport/cluster" } else { "Namespace/ns" };
        self.say(subject, is_sure, &format!("DanglingOwner {reason}"), id);
    }
}
