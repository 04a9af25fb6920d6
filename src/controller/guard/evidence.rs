//! Live reads for rulings. Those of one kind that are asked for at about the same time are made together, so a burst of
//! deletions costs a few lists. A read is never shared with a ruling that asks after it was sent.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    rc::Rc,
    time::Duration,
};

use futures::{
    FutureExt, StreamExt,
    channel::oneshot,
    future::{LocalBoxFuture, join_all},
    stream::FuturesUnordered,
};
use tokio::time::timeout;

use crate::{
    impact::guard::Corrections,
    index::Index,
    model::ClusterKind,
    source::{
        ReadError,
        live::{Found, LiveRead, LiveReader},
    },
};

/// How long a kind's reads under way keep the next ones waiting for company.
const MAX_GATHERING: Duration = Duration::from_millis(500);
/// By then nobody waits for the answer any more.
const MAX_READING: Duration = Duration::from_secs(10);

type Answer = Rc<Result<Found, ReadError>>;

/// What has been read for one ruling.
#[derive(Default)]
pub struct Evidence(HashMap<LiveRead, Answer>);

impl Evidence {
    pub fn has(&self, read: &LiveRead) -> bool {
        self.0.contains_key(read)
    }

    pub fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// Forgets those of some reads that failed, and gives one of the errors.
    pub fn take_failure(&mut self, reads: &BTreeSet<LiveRead>) -> Option<ReadError> {
        let failed = self.0.extract_if(|read, answer| answer.is_err() && reads.contains(read));
        failed.filter_map(|(_, answer)| answer.as_ref().as_ref().err().cloned()).last()
    }

    pub fn corrections_to(&self, index: &Index) -> Corrections {
        let mut corrections = Corrections::default();
        for (read, answer) in &self.0 {
            let Ok(Found { objects: Some(live), .. }) = &**answer else { continue };
            corrections.seen.extend(live.iter().filter(|seen| !index.agrees_with(seen)).cloned());
            let found: BTreeSet<_> = live.iter().map(|seen| &seen.id).collect();
            corrections.gone.extend(read.expected(index).into_iter().filter(|id| !found.contains(id)));
        }
        corrections
    }
}

pub struct EvidenceReader {
    reader: LiveReader,
    /// Not sent yet, each with all who wait for it.
    waiting: BTreeMap<ClusterKind, BTreeMap<LiveRead, Vec<oneshot::Sender<Answer>>>>,
    /// The kinds whose next reads must wait.
    gathering: BTreeSet<ClusterKind>,
    under_way: FuturesUnordered<LocalBoxFuture<'static, Progress>>,
}

enum Progress {
    /// A kind's next reads may be sent. If the last ones are slow, it has the rest of their work.
    Gathered(ClusterKind, Option<LocalBoxFuture<'static, Progress>>),
    Finished,
}

impl EvidenceReader {
    pub fn new(reader: LiveReader) -> Self {
        Self { reader, waiting: BTreeMap::new(), gathering: BTreeSet::new(), under_way: FuturesUnordered::new() }
    }

    /// The reads are made by `send`. One that takes too long is missing from the result.
    pub fn ask(&mut self, reads: BTreeSet<LiveRead>) -> impl Future<Output = Evidence> + use<> {
        let mut answers = Vec::new();
        for read in reads {
            let (sender, answer) = oneshot::channel();
            self.waiting.entry(read.at().clone()).or_default().entry(read.clone()).or_default().push(sender);
            answers.push(answer.map(|answer| Some((read, answer.ok()?))));
        }
        join_all(answers).map(|answers| Evidence(answers.into_iter().flatten().collect()))
    }

    /// Sends the waiting reads of each kind that has none under way.
    pub fn send(&mut self, index: &Index) {
        let due: Vec<_> = self.waiting.extract_if(.., |at, _| !self.gathering.contains(at)).collect();
        for (at, mut waiting) in due {
            self.gathering.insert(at.clone());
            let reading = timeout(MAX_READING, self.reader.read(index, waiting.keys().cloned().collect()));
            let mut answering = async move {
                for (read, result) in reading.await.unwrap_or_default() {
                    let answer = Rc::new(result);
                    for sender in waiting.remove(&read).unwrap_or_default() {
                        drop(sender.send(answer.clone()));
                    }
                }
                Progress::Finished
            }
            .boxed_local();
            let gathering = async move {
                let is_slow = timeout(MAX_GATHERING, &mut answering).await.is_err();
                Progress::Gathered(at, is_slow.then_some(answering))
            };
            self.under_way.push(gathering.boxed_local());
        }
    }

    /// Drives the reads, until `send` has more to do.
    pub async fn until_more_can_be_sent(&mut self) {
        while let Some(progress) = self.under_way.next().await {
            if let Progress::Gathered(at, rest) = progress {
                self.under_way.extend(rest);
                self.gathering.remove(&at);
                if self.waiting.contains_key(&at) {
                    return;
                }
            }
        }
        std::future::pending().await
    }
}
