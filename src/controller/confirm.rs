//! Answers checks by live reads, and finds out a watch that those contradict.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

use futures::{FutureExt, StreamExt, future::LocalBoxFuture, stream::FuturesUnordered};
use http::StatusCode;
use tokio::time::{Instant, sleep};

use super::metrics::Instruments;
use crate::{
    index::Index,
    model::{ClusterKind, Name, Subject},
    source::{
        Follower, ReadError,
        live::{Found, LiveRead, LiveReader, Plan, Results, View},
    },
    verdict::{Check, Confirmation},
};

/// How long a healthy watch may take to deliver what a live read has already shown.
const WATCH_LAG: Duration = Duration::from_secs(2);
/// Every batch reads its managers again. So while a subject's checks keep coming, they wait ever longer for company.
const FIRST_REST: Duration = Duration::from_millis(100);
const MAX_REST: Duration = Duration::from_secs(8);
/// A subject with more checks gets a batch of its own, so that it delays no other.
const MAX_SHARED_CHECKS: usize = 16;
/// A read under way takes over a KiB, and a first publication has thousands.
const CHECKS_AT_ONCE: usize = 300;
/// How often a kind's failing reads are logged, and have it listed again.
const COMPLAINT_INTERVAL: Duration = Duration::from_secs(60);
/// A read that is older than the watch proves nothing. But on a busy kind every read is, so this many in a row do.
const MAX_OUTDATED_READS: u32 = 3;

/// Something that a confirmer was waiting for.
pub struct ConfirmEvent(Progress);

enum Progress {
    Read(Batch, Results),
    Rested(Vec<Subject>),
    /// The watch has had time to deliver what this read showed.
    LagPassed(LiveRead, View),
}

/// Checks that are answered together.
struct Batch {
    checks: Vec<(Check, BTreeSet<LiveRead>)>,
    /// Those that are sent once these are answered.
    later: Vec<Check>,
    /// What the index held, and how far its watch was, when each read was sent.
    before: HashMap<LiveRead, (View, Option<u64>)>,
    started: Instant,
}

/// A subject that has a batch under way, or rests after one.
struct BusySubject {
    waiting: Vec<Check>,
    rest: Duration,
}

#[derive(Default)]
struct KindHealth {
    complained_at: Option<Instant>,
    outdated_reads: u32,
}

/// The checks that are under way.
pub struct Confirmer {
    reader: LiveReader,
    instruments: Instruments,
    pending: FuturesUnordered<LocalBoxFuture<'static, Progress>>,
    busy: HashMap<Subject, BusySubject>,
    kinds: HashMap<ClusterKind, KindHealth>,
}

impl Confirmer {
    pub fn new(reader: LiveReader, instruments: Instruments) -> Self {
        Self { reader, instruments, pending: FuturesUnordered::new(), busy: HashMap::new(), kinds: HashMap::new() }
    }

    pub async fn next(&mut self) -> ConfirmEvent {
        match self.pending.next().await {
            Some(event) => ConfirmEvent(event),
            None => std::future::pending().await,
        }
    }

    pub fn ask(&mut self, checks: Vec<Check>, index: &Index, follower: &Follower) {
        let mut idle = BTreeMap::<_, Vec<_>>::new();
        for check in checks {
            match self.busy.get_mut(&check.subject) {
                Some(busy) => busy.waiting.push(check),
                None => idle.entry(check.subject.clone()).or_default().push(check),
            }
        }
        self.busy.extend(
            idle.keys().map(|subject| (subject.clone(), BusySubject { waiting: Vec::new(), rest: FIRST_REST })),
        );
        self.send(idle, index, follower);
    }

    fn send(&mut self, by_subject: BTreeMap<Subject, Vec<Check>>, index: &Index, follower: &Follower) {
        // A batch is answered as a whole, so checks that need another cluster share none with those that don't.
        let mut batches = BTreeMap::<(BTreeSet<Name>, Option<Subject>), Vec<Check>>::new();
        for (subject, checks) in by_subject {
            let objects = checks.iter().filter_map(|check| check.unconfirmed.object());
            let clusters = objects.chain([&subject]).map(|id| id.cluster().clone()).collect();
            batches
                .entry((clusters, (checks.len() > MAX_SHARED_CHECKS).then_some(subject)))
                .or_default()
                .extend(checks);
        }
        for checks in batches.into_values() {
            self.start(checks, index, follower);
        }
    }

    /// The checks are in the order of their subjects, and a subject's stay together.
    fn start(&mut self, mut checks: Vec<Check>, index: &Index, follower: &Follower) {
        let is_first_of_its_subject = |&position: &usize| checks[position].subject != checks[position - 1].subject;
        let later =
            checks.split_off((CHECKS_AT_ONCE..checks.len()).find(is_first_of_its_subject).unwrap_or(checks.len()));
        let plan = |check: Check| {
            let Plan(reads) = Plan::for_check(index, &check);
            (check, reads)
        };
        let checks: Vec<_> = checks.into_iter().map(plan).collect();
        let reads: BTreeSet<_> = checks.iter().flat_map(|(_, reads)| reads).cloned().collect();
        let before =
            reads.iter().map(|read| (read.clone(), (read.view(index), follower.revision(read.at())))).collect();
        let batch = Batch { checks, later, before, started: Instant::now() };
        self.pending.push(self.reader.read(index, reads).map(|results| Progress::Read(batch, results)).boxed_local());
    }

    /// Returns the checks that the event answers.
    pub fn handle(
        &mut self,
        ConfirmEvent(event): ConfirmEvent,
        index: &Index,
        follower: &mut Follower,
    ) -> Vec<(Check, Confirmation)> {
        match event {
            Progress::Read(mut batch, results) => {
                let later = std::mem::take(&mut batch.later);
                let answers = self.answer(batch, results, index, follower);
                if !later.is_empty() {
                    self.start(later, index, follower);
                }
                return answers;
            }
            Progress::Rested(subjects) => {
                let mut due = BTreeMap::new();
                for subject in subjects {
                    if let Some(BusySubject { waiting, rest }) =
                        self.busy.remove(&subject).filter(|busy| !busy.waiting.is_empty())
                    {
                        self.busy.insert(
                            subject.clone(),
                            BusySubject { waiting: Vec::new(), rest: (rest * 2).min(MAX_REST) },
                        );
                        due.insert(subject, waiting);
                    }
                }
                self.send(due, index, follower);
            }
            Progress::LagPassed(read, view) if read.view(index) == view => {
                let at = read.at();
                tracing::warn!(cluster = %at.cluster, kind = %at.kind, "a watch has missed a change; listing again");
                follower.relist(at);
            }
            Progress::LagPassed(..) => {}
        }
        Vec::new()
    }

    fn answer(
        &mut self,
        batch: Batch,
        results: Results,
        index: &Index,
        follower: &mut Follower,
    ) -> Vec<(Check, Confirmation)> {
        self.instruments.confirm_seconds.observe(batch.started.elapsed().as_secs_f64());
        let mut unconfirmed = HashMap::new();
        let mut suspects = BTreeMap::new();
        for (read, result) in results {
            let at = read.at();
            let (view, revision) = &batch.before[&read];
            let answer = match result {
                Err(error) => self.refused(&read, &error, follower),
                // A consistent read can't be older than an event that had arrived before it was sent.
                Ok(Found { revision: Some(read_at), .. }) if Some(read_at) < *revision && index.is_stored(at) => {
                    tracing::warn!(cluster = %at.cluster, kind = %at.kind, error = %ReadError::WentBack, "listing again");
                    follower.went_back(at);
                    Confirmation::Contradicted
                }
                Ok(Found { objects: Some(live), .. }) if read.agrees(index, &live) => continue,
                Ok(Found { objects: None, .. }) if read.view(index) == *view => continue,
                Ok(found) => {
                    // If the index has changed since the read was sent, its watch is alive and the read may be behind.
                    if read.view(index) == *view {
                        suspects.entry(at.clone()).or_insert((read.clone(), found.revision));
                    }
                    Confirmation::Contradicted
                }
            };
            unconfirmed.insert(read, answer);
        }
        for at in batch.before.keys().map(LiveRead::at).filter(|at| !suspects.contains_key(at)) {
            self.kinds.entry(at.clone()).and_modify(|health| health.outdated_reads = 0);
        }
        for (read, revision) in suspects.into_values() {
            self.suspect(read, revision, index, follower);
        }
        self.rest(batch.checks.iter().map(|(check, _)| check.subject.clone()).collect());
        let answer = |(check, reads): (Check, BTreeSet<LiveRead>)| {
            let answers = reads.iter().filter_map(|read| unconfirmed.get(read));
            (
                check,
                answers
                    .max_by_key(|answer| matches!(answer, Confirmation::Refused(_)))
                    .cloned()
                    .unwrap_or(Confirmation::Confirmed),
            )
        };
        batch.checks.into_iter().map(answer).collect()
    }

    fn rest(&mut self, subjects: BTreeSet<Subject>) {
        let mut by_length = BTreeMap::<_, Vec<_>>::new();
        for subject in subjects {
            by_length.entry(self.busy.get(&subject).map_or(FIRST_REST, |busy| busy.rest)).or_default().push(subject);
        }
        let rests = by_length.into_iter().map(|(length, subjects)| sleep(length).map(|()| Progress::Rested(subjects)));
        self.pending.extend(rests.map(FutureExt::boxed_local));
    }

    /// Takes a read that differs from what the watch has delivered. Only the older of the two can be wrong.
    fn suspect(&mut self, read: LiveRead, read_at: Option<u64>, index: &Index, follower: &Follower) {
        let health = self.kinds.entry(read.at().clone()).or_default();
        health.outdated_reads += 1;
        let is_outdated = read_at.is_some() && read_at < follower.revision(read.at());
        if !is_outdated || health.outdated_reads >= MAX_OUTDATED_READS {
            health.outdated_reads = 0;
            let view = read.view(index);
            self.pending.push(sleep(WATCH_LAG).map(|()| Progress::LagPassed(read, view)).boxed_local());
        }
    }

    fn refused(&mut self, read: &LiveRead, error: &ReadError, follower: &mut Follower) -> Confirmation {
        let at = read.at();
        if matches!(read, LiveRead::Unserved(_)) {
            follower.rediscover(&at.cluster);
            if matches!(error, ReadError::Malformed(_)) {
                return Confirmation::Contradicted;
            }
        }
        self.instruments.count_error("confirm");
        let health = self.kinds.entry(at.clone()).or_default();
        if health.complained_at.is_none_or(|at| at.elapsed() >= COMPLAINT_INTERVAL) {
            health.complained_at = Some(Instant::now());
            tracing::warn!(cluster = %at.cluster, kind = %at.kind, %error, "can't confirm a problem; retrying");
            // An open watch outlives the right to it, and its resource. If a list fails too, the kind becomes a gap.
            if error.is(StatusCode::FORBIDDEN)
                || error.is(StatusCode::NOT_FOUND)
                || error.is_outage() && !error.is_timeout()
            {
                follower.relist(at);
            }
        }
        Confirmation::Refused(at.clone())
    }
}
