//! Rules on requests in the controller's loop, and confirms each refusal by live reads.

use std::{collections::BTreeSet, time::Duration};

use futures::{FutureExt, StreamExt, future::LocalBoxFuture, stream::FuturesUnordered};
use tokio::{
    sync::{mpsc, oneshot},
    time::sleep,
};

use super::{message::Lapse, status::GuardStatus};
use crate::{
    impact::guard::{Attempt, Refusal, Ruling, rule},
    index::Index,
    model::{ClusterKind, Gap, kinds},
    source::live::{Found, LiveRead, LiveReader, Plan, Results},
    verdict::FindingCache,
};

/// How long the watches get to deliver what a live read has shown. It doubles each time.
const FIRST_PAUSE: Duration = Duration::from_millis(10);

/// `Ok(None)` allows the deletion.
pub type Answer = Result<Option<Refusal>, Lapse>;

pub struct Inquiry {
    pub attempt: Attempt,
    pub reply: oneshot::Sender<Answer>,
}

/// An inquiry that is due for a ruling, with what has been read for it.
pub struct Hearing {
    inquiry: Inquiry,
    evidence: Results,
    pause: Duration,
}

pub struct Reviewer {
    inquiries: mpsc::Receiver<Inquiry>,
    reader: LiveReader,
    status: GuardStatus,
    adjourned: FuturesUnordered<LocalBoxFuture<'static, Hearing>>,
}

impl Reviewer {
    pub(super) fn new(inquiries: mpsc::Receiver<Inquiry>, reader: LiveReader, status: GuardStatus) -> Self {
        Self { inquiries, reader, status, adjourned: FuturesUnordered::new() }
    }

    /// Call it whenever the index has changed, once the first look is done.
    pub fn follow(&self, index: &Index) {
        let namespaces = index.evidence_status(&ClusterKind::local(&kinds::NAMESPACE), "");
        self.status.set_warm(!namespaces.gap().is_some_and(Gap::is_passing));
    }

    /// Whether somebody is waiting for it.
    pub fn is_busy(&self) -> bool {
        !self.adjourned.is_empty()
    }

    pub async fn next(&mut self) -> Hearing {
        tokio::select! {
            Some(inquiry) = self.inquiries.recv() => Hearing { inquiry, evidence: Results::new(), pause: FIRST_PAUSE },
            Some(hearing) = self.adjourned.next() => hearing,
            else => std::future::pending().await,
        }
    }

    /// The ruling is made anew after each wait, so a refusal and its confirmation are about one state of the index.
    pub fn hear(&mut self, mut hearing: Hearing, index: &mut Index, findings: &mut FindingCache) {
        if hearing.inquiry.reply.is_closed() {
            return;
        }
        let answer = match rule(index, findings, &hearing.inquiry.attempt) {
            Ruling::Allow => Ok(None),
            Ruling::Unchecked => Err(Lapse::Gap),
            Ruling::Refuse(_) if hearing.evidence.values().any(Result::is_err) => Err(Lapse::Unconfirmed),
            Ruling::Refuse(refusal) => {
                let mut plan = Plan::default();
                refusal.rests_on.iter().for_each(|id| plan.add(index, id));
                if hearing.strike_contradicted(index, &plan.0) {
                    let pause = hearing.pause;
                    hearing.pause *= 2;
                    return self.adjourned.push(sleep(pause).map(|()| hearing).boxed_local());
                }
                plan.0.retain(|read| !hearing.evidence.contains_key(read));
                if !plan.0.is_empty() {
                    let resume = |results| {
                        hearing.evidence.extend(results);
                        hearing
                    };
                    return self.adjourned.push(self.reader.read(index, plan.0).map(resume).boxed_local());
                }
                Ok(Some(refusal))
            }
        };
        drop(hearing.inquiry.reply.send(answer));
    }
}

impl Hearing {
    /// Forgets those of the reads that differ from the index, and says whether there were any.
    fn strike_contradicted(&mut self, index: &Index, reads: &BTreeSet<LiveRead>) -> bool {
        let contradicted = self.evidence.extract_if(|read, result| {
            reads.contains(read) && matches!(result, Ok(Found { objects: Some(live), .. }) if !read.agrees(index, live))
        });
        contradicted.count() > 0
    }
}
