//! One term as leader: adopts the stored reports, then turns the index's changes into writes and confirming reads.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use futures::{StreamExt, channel::mpsc, stream::FuturesUnordered};
use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;
use tokio::{
    sync::{Semaphore, watch},
    time::{Instant, sleep},
};

use super::{
    Controller, reconciler,
    stored::{self, ReportSink, Store, Stored},
};
use crate::{
    report::{DesiredReports, Report, ReportKey, ReportNamer},
    source::{Prober, Watcher},
    verdict::{Answer, Check, Clock},
};

/// After an outage, how long the other kinds get to catch up before their gaps start to count.
const MAX_CATCHING_UP: Duration = Duration::from_secs(30);

pub struct Term {
    pub desired: Mutex<DesiredReports>,
    pub store: Mutex<Store>,
    /// Whether each of the two kinds of report is being watched.
    pub in_sight: watch::Sender<[bool; 2]>,
    /// False while the stored reports are being adopted.
    has_begun: AtomicBool,
    to_reconcile: mpsc::UnboundedSender<ReportKey>,
    /// Moves forward by the length of each outage.
    epoch: Mutex<Instant>,
    settle: Duration,
}

impl Term {
    pub fn clock(&self) -> Clock {
        let wall = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        Clock { steady: self.epoch.lock().elapsed(), wall, settle: self.settle }
    }

    pub fn adopt(&self, controller: &Controller, report: &Report) {
        if !self.has_begun.load(Ordering::Relaxed) {
            self.desired.lock().adopt(&mut controller.world.index.lock(), report, &self.clock());
        }
    }

    /// Notes what a key holds, and has it reconciled. A new cluster report must become every report's owner.
    pub fn observed(&self, key: &ReportKey, stored: Option<Stored>) {
        let mut store = self.store.lock();
        let owner = store.owner().map(str::to_owned);
        store.set(key, stored);
        let has_new_owner = store.owner() != owner.as_deref();
        drop(store);
        if self.has_begun.load(Ordering::Relaxed) {
            if has_new_owner { self.reconcile_all() } else { self.reconcile(key.clone()) }
        }
    }

    fn reconcile(&self, key: ReportKey) {
        // The receiver goes only when the term ends.
        let _ = self.to_reconcile.unbounded_send(key);
    }

    fn reconcile_all(&self) {
        let (desired, store) = (self.desired.lock(), self.store.lock());
        desired.keys().chain(store.keys()).for_each(|key| self.reconcile(key.clone()));
    }
}

pub async fn lead(controller: &Arc<Controller>, namer: ReportNamer) {
    let (to_reconcile, keys) = mpsc::unbounded();
    let term = Arc::new(Term {
        desired: Mutex::new(DesiredReports::new(namer)),
        store: Mutex::default(),
        in_sight: watch::Sender::default(),
        has_begun: AtomicBool::new(false),
        to_reconcile,
        epoch: Mutex::new(Instant::now()),
        settle: controller.options.settle,
    });
    *controller.term.lock() = Some(term.clone());
    let follow = |is_cluster| {
        let (connection, query) = (controller.world.local().clone(), stored::query(is_cluster));
        let feed = Watcher { connection, query, turns: Arc::new(Semaphore::new(1)), relist: Arc::default() };
        feed.run(ReportSink { controller: controller.clone(), term: term.clone(), is_cluster, is_listing: false })
    };
    tokio::join!(follow(true), follow(false), judge(controller, &term), reconciler::run(controller, &term, keys));
}

async fn judge(controller: &Controller, term: &Term) {
    let prober = Prober::new(controller.world.clone(), controller.options.read_rate);
    let confirm = async |checks: Vec<Check>| {
        let started = Instant::now();
        let answers = prober.confirm(checks).await;
        controller.instruments.confirm_seconds.observe(started.elapsed().as_secs_f64());
        answers
    };
    let mut confirming = FuturesUnordered::new();
    let mut in_sight = term.in_sight.subscribe();
    loop {
        let was_away = *in_sight.borrow_and_update() != [true; 2];
        if was_away {
            wait_out_outage(controller, term).await;
        }
        let (started, clock) = (Instant::now(), term.clock());
        let round =
            term.desired.lock().advance(&mut controller.world.index.lock(), &mut controller.cache.lock(), &clock);
        controller.instruments.round_seconds.observe(started.elapsed().as_secs_f64());
        if !term.has_begun.swap(true, Ordering::Relaxed) || was_away {
            term.reconcile_all();
        }
        round.changed.into_iter().for_each(|key| term.reconcile(key));
        confirming.extend(by_cluster(round.checks).into_values().map(&confirm));

        let pause = term.desired.lock().wake_at().map(|at| at.saturating_sub(term.clock().steady));
        // A round can itself change the index, by giving a subject its first report.
        controller.world.update(|_| ());
        tokio::select! {
            () = controller.world.changed.notified() => {}
            () = sleep(pause.unwrap_or_default()), if pause.is_some() => {}
            _ = in_sight.changed() => {}
            Some(answers) = confirming.next() => {
                let (mut desired, clock) = (term.desired.lock(), term.clock());
                answers.iter().for_each(|(check, confirmed)| desired.checked(check, if *confirmed { &Answer::Confirmed } else { &Answer::Contradicted }, &clock));
            }
        }
        tokio::task::yield_now().await;
    }
}

/// A batch is answered as a whole, so checks that need another cluster must not share one with those that don't.
fn by_cluster(checks: Vec<Check>) -> BTreeMap<[crate::model::Name; 2], Vec<Check>> {
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    for check in checks {
        let object = check.finding.as_ref().map_or(&check.subject, |finding| &finding.object);
        batches.entry([check.subject.cluster().clone(), object.cluster().clone()]).or_default().push(check);
    }
    batches
}

/// Stops the clock while our own API server is away. Otherwise every gap would have settled by its return, and every
/// report would be written twice to say nothing new.
async fn wait_out_outage(controller: &Controller, term: &Term) {
    let stopped = Instant::now();
    drop(term.in_sight.subscribe().wait_for(|kinds| *kinds == [true; 2]).await);
    let back = Instant::now();
    let is_catching_up =
        || controller.world.index.lock().gaps().iter().any(|gap| gap.at.cluster.is_empty() && gap.reason.is_passing());
    while term.has_begun.load(Ordering::Relaxed) && back.elapsed() < MAX_CATCHING_UP && is_catching_up() {
        sleep(Duration::from_millis(100)).await;
    }
    if term.has_begun.load(Ordering::Relaxed) {
        *term.epoch.lock() += stopped.elapsed();
    }
}
