//! Rules on requests in the controller's loop, and has what each ruling rests on read live.

use std::time::Duration;

use futures::{FutureExt, StreamExt, future::LocalBoxFuture, stream::FuturesUnordered};
use tokio::{
    sync::{mpsc, oneshot},
    time::sleep,
};

use super::{
    evidence::{Evidence, EvidenceReader},
    message::Lapse,
    status::GuardStatus,
};
use crate::{
    impact::guard::{Attempt, Ruling, Verdict, rule},
    index::Index,
    model::{ClusterKind, Gap, kinds},
    source::live::{LiveReader, Plan},
    verdict::FindingCache,
};

/// After a failed read, or at a gap that could hide lost data. It doubles each time.
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const MAX_RETRIES: u32 = 4;

pub type Answer = Result<Ruling, Lapse>;

pub struct Inquiry {
    pub attempt: Attempt,
    pub reply: oneshot::Sender<Answer>,
}

/// An inquiry that is yet to be answered, with what has been read for it.
struct OpenInquiry {
    inquiry: Inquiry,
    evidence: Evidence,
    retries: u32,
}

/// Something that a reviewer was waiting for: an inquiry that is due for a ruling, or else room for more reads.
pub struct ReviewerEvent(Option<OpenInquiry>);

pub struct Reviewer {
    inquiries: mpsc::Receiver<Inquiry>,
    reader: EvidenceReader,
    status: GuardStatus,
    waiting: FuturesUnordered<LocalBoxFuture<'static, OpenInquiry>>,
}

impl From<Inquiry> for OpenInquiry {
    fn from(inquiry: Inquiry) -> Self {
        Self { inquiry, evidence: Evidence::default(), retries: 0 }
    }
}

impl Reviewer {
    pub(super) fn new(inquiries: mpsc::Receiver<Inquiry>, reader: LiveReader, status: GuardStatus) -> Self {
        Self { inquiries, reader: EvidenceReader::new(reader), status, waiting: FuturesUnordered::new() }
    }

    /// Call it whenever the index has changed, once the first look is done.
    pub fn follow(&self, index: &Index) {
        let namespaces = index.evidence_status(&ClusterKind::local(&kinds::NAMESPACE), "");
        self.status.set_view(!namespaces.gap().is_some_and(Gap::is_passing));
    }

    /// Whether somebody is waiting for it.
    pub fn is_busy(&self) -> bool {
        !self.waiting.is_empty() || !self.inquiries.is_empty()
    }

    pub async fn next(&mut self) -> ReviewerEvent {
        ReviewerEvent(tokio::select! {
            Some(inquiry) = self.inquiries.recv() => Some(inquiry.into()),
            Some(open) = self.waiting.next() => Some(open),
            () = self.reader.until_more_can_be_sent() => None,
        })
    }

    /// Rules on all that is due, and then sends their reads together.
    pub fn handle(&mut self, ReviewerEvent(first): ReviewerEvent, index: &mut Index, findings: &mut FindingCache) {
        let mut due = Vec::from_iter(first);
        while let Some(Some(open)) = self.waiting.next().now_or_never() {
            due.push(open);
        }
        while let Ok(inquiry) = self.inquiries.try_recv() {
            due.push(inquiry.into());
        }
        for open in due.into_iter().filter(|open| !open.inquiry.reply.is_closed()) {
            self.advance(open, index, findings);
        }
        self.reader.send(index);
    }

    /// The ruling is made anew with each answer, until it rests only on what has been read.
    fn advance(&mut self, mut open: OpenInquiry, index: &mut Index, findings: &mut FindingCache) {
        let corrections = open.evidence.corrections_to(index);
        let ruling = rule(index, findings, &open.inquiry.attempt, corrections);
        let Plan(mut reads) = Plan::for_ruling(index, &ruling.basis);
        let may_retry = open.retries < MAX_RETRIES;
        if let Some(error) = open.evidence.take_failure(&reads) {
            if may_retry && (error.is_passing() || error.is_outage()) {
                return self.retry(open, error.retry_after());
            }
            // Such a request passes whatever it takes, and the index's word will do for the record.
            let is_waived = open.inquiry.attempt.waiver(&index.settings).is_some();
            return open.answer(if is_waived { Ok(ruling) } else { Err(Lapse::ReadFailed(error)) });
        }
        reads.retain(|read| !open.evidence.has(read));
        if !reads.is_empty() {
            let reading = self.reader.ask(reads).map(|more| {
                open.evidence.extend(more);
                open
            });
            return self.waiting.push(reading.boxed_local());
        }
        // A new CRD, for one, takes a moment to be discovered.
        let is_held_up = ruling.verdict == Verdict::Unchecked { may_lose_data: true };
        if may_retry && is_held_up && open.inquiry.attempt.is_irreversible {
            return self.retry(open, Duration::ZERO);
        }
        open.answer(Ok(ruling));
    }

    fn retry(&mut self, mut open: OpenInquiry, at_least: Duration) {
        let pause = at_least.max(FIRST_PAUSE * 2_u32.pow(open.retries));
        open.retries += 1;
        self.waiting.push(sleep(pause).map(|()| open).boxed_local());
    }
}

impl OpenInquiry {
    fn answer(self, answer: Answer) {
        drop(self.inquiry.reply.send(answer));
    }
}
