//! `tree`: a manager's members and each object's dependents, all the way down.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    io::{self, Write},
};

use serde::Serialize;

use super::{
    diagram::{Diagram, Tone},
    explain::require_known,
    gaps::{kind_of_gap, write_gaps},
    input::Input,
    target::Place,
    terminal::{self, BOLD, DIM, paint, style_of},
};
use crate::{
    api::{Gap, ObjectReference},
    index::Index,
    model::{FindingType, ObjectId, Settings, text::escaped},
    report,
    source::{KubeconfigArgs, files::Depth, once::Extent},
    verdict::{
        Edge, EdgeType, FindingCache, Graph, ObjectStatus, Relation, Status, headline, messages::name_some, presence,
        status,
    },
};

#[derive(clap::Args)]
pub struct Options {
    /// KIND/NAME, or KIND followed by NAME: application/shop, namespace/shop, release/redis
    #[arg(value_name = "KIND/NAME", required_unless_present = "all")]
    kind: Option<String>,
    /// The name, if it isn't given with the kind
    name: Option<String>,
    /// Draw every manager instead, nested, with the objects that they contest
    #[arg(long, conflicts_with = "kind")]
    all: bool,
    #[command(flatten)]
    place: Place,
    /// The format of the output
    #[arg(short, long, value_enum, default_value = "text", value_name = "FORMAT")]
    output: Output,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Text,
    Json,
    Mermaid,
    Dot,
    /// One edge of the graph a line, as JSON
    Edges,
}

/// Deeper than any real chain, and shallow enough for any JSON reader.
const MAX_DEPTH: usize = 40;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TreeNode {
    object: ObjectReference,
    /// How its parent holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    relation: Option<Relation>,
    verdict: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    membership: Option<&'static str>,
    /// With `--all`, a manager's problems, counted by type.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    problems: BTreeMap<&'static str, usize>,
    /// It is shown with its children elsewhere in the tree.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    repeated: bool,
    /// Its children lie too deep; ask for its own tree.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    children: Vec<TreeNode>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TreeOutput {
    #[serde(skip_serializing_if = "Option::is_none")]
    root: Option<TreeNode>,
    /// With `--all`.
    #[serde(skip_serializing_if = "Option::is_none")]
    roots: Option<Vec<TreeNode>>,
    /// Kinds that weren't searched for dependents.
    gaps: Vec<Gap>,
    excluded_kinds: Vec<String>,
}

pub async fn run(options: Options, settings: Settings, kubeconfig: KubeconfigArgs) -> anyhow::Result<()> {
    let mut view = options.input.open(settings, kubeconfig, Depth::Facts).await?;
    view.list(Extent::Everything, options.place.namespace.as_deref()).await?;
    let index = &view.index;
    let mut walk = Walk { index, cache: &view.cache, managers: None, seen: HashSet::new(), verdicts: HashMap::new() };
    let (root, roots) = match &options.kind {
        Some(kind) => {
            let id = options.place.resolve_words(&view, kind, options.name.as_deref())?;
            require_known(index, &id)?;
            (Some(walk.node(&id, None, 0)), None)
        }
        None => (None, Some(walk.all_managers())),
    };
    let tree = TreeOutput {
        root,
        roots,
        gaps: index.gaps().iter().map(report::gap).collect(),
        excluded_kinds: index.excluded_kinds().map(ToString::to_string).collect(),
    };
    let unread = tree.gaps.iter().map(kind_of_gap).chain(tree.excluded_kinds.iter().map(|kind| escaped(kind)));
    let unread = BTreeSet::from_iter(unread);
    if !unread.is_empty() {
        tracing::warn!("the tree may lack objects, since these weren't read: {}", name_some(unread));
    }
    terminal::print(|out| match options.output {
        Output::Text => Ok(write(out, &tree)?),
        Output::Json => terminal::json(out, &tree, true),
        Output::Mermaid => Ok(diagram(&tree).mermaid(out)?),
        Output::Edges => write_edges(out, index, &walk.seen),
        Output::Dot => Ok(diagram(&tree).dot(out)?),
    })
}

impl TreeOutput {
    fn tops(&self) -> impl Iterator<Item = &TreeNode> {
        self.root.iter().chain(self.roots.iter().flatten())
    }
}

struct Walk<'a> {
    index: &'a Index,
    cache: &'a FindingCache,
    /// Set if only managers, and what they contest, are shown.
    managers: Option<BTreeMap<ObjectId, BTreeMap<ObjectId, Relation>>>,
    seen: HashSet<ObjectId>,
    /// Remembered, since an object that many managers share is shown under each, and is as costly to judge.
    verdicts: HashMap<ObjectId, (Status, Option<&'static str>)>,
}

impl Walk<'_> {
    fn all_managers(&mut self) -> Vec<TreeNode> {
        let managers = nested_managers(self.index, self.cache);
        let held: HashSet<_> = managers.values().flat_map(BTreeMap::keys).collect();
        let mut ids: Vec<_> = managers.keys().cloned().collect();
        // Those that only hold each other, or themselves, come last.
        ids.sort_by_key(|id| held.contains(id));
        self.managers = Some(managers);
        let mut roots = Vec::new();
        for id in ids {
            if !self.seen.contains(&id) {
                roots.push(self.node(&id, None, 0));
            }
        }
        roots
    }

    /// Recurses no deeper than `MAX_DEPTH`, and expands each object once.
    fn node(&mut self, id: &ObjectId, relation: Option<Relation>, depth: usize) -> TreeNode {
        let object = report::reference(id);
        let verdict_if_remote = Status::Finding(FindingType::Remote);
        let mut node = TreeNode {
            object,
            relation,
            verdict: verdict_if_remote,
            reason: None,
            membership: None,
            repeated: false,
            problems: BTreeMap::new(),
            truncated: false,
            children: Vec::new(),
        };
        if relation == Some(Relation::RemoteMember) {
            return node;
        }
        (node.verdict, node.reason) = *self.verdicts.entry(id.clone()).or_insert_with(|| {
            let ObjectStatus { status, findings, .. } = status(self.index, id);
            (status, findings.first().map(|(finding, _)| finding.reason.as_str()))
        });
        node.membership = headline(self.index, id).and_then(|headline| headline.membership).map(Into::into);
        node.repeated = self.seen.contains(id);
        if !node.repeated {
            let children: BTreeMap<_, _> = match &self.managers {
                Some(managers) => {
                    let findings =
                        self.cache.verdict(self.index, id, &|_| false).into_iter().flat_map(|verdict| verdict.findings);
                    let problems = findings.map(|finding| finding.finding_type()).filter(|kind| kind.is_problem());
                    for kind in problems {
                        *node.problems.entry(kind.into()).or_default() += 1;
                    }
                    managers.get(id).cloned().unwrap_or_default()
                }
                None => {
                    let edges = Graph(self.index).children(id).into_iter();
                    // A claim doesn't own its volume, which may outlive it.
                    edges.filter(|edge| edge.relation != Relation::Bound).map(|edge| (edge.to, edge.relation)).collect()
                }
            };
            node.truncated = depth >= MAX_DEPTH && !children.is_empty();
            if !node.truncated {
                self.seen.insert(id.clone());
                node.children = children
                    .into_iter()
                    .map(|(child, relation)| self.node(&child, Some(relation), depth + 1))
                    .collect();
            }
        }
        node
    }
}

/// Every manager and whatever owns one, each with the managers that it holds and the objects that it contests.
fn nested_managers(index: &Index, cache: &FindingCache) -> BTreeMap<ObjectId, BTreeMap<ObjectId, Relation>> {
    let is_manager = |id: &ObjectId| index.interests.is_manager(id.kind()) && presence(index, id).is_some();
    let mut queue: Vec<_> = index.subjects().into_iter().filter(is_manager).collect();
    let mut all: BTreeMap<_, _> = queue.iter().map(|id| (id.clone(), BTreeMap::new())).collect();
    while let Some(id) = queue.pop() {
        let managers = Graph(index).managers(&id);
        let relation = if managers.is_listed() { Relation::Member } else { Relation::Claimant };
        let holders = managers.responsible().into_iter().map(|holder| (holder, relation));
        for (parent, relation) in holders.chain(Graph(index).owners(&id).map(|owner| (owner, Relation::Dependent))) {
            queue.extend((!all.contains_key(&parent)).then(|| parent.clone()));
            all.entry(parent).or_default().entry(id.clone()).or_insert(relation);
        }
        let findings = cache.verdict(index, &id, &|_| false).into_iter().flat_map(|verdict| verdict.findings);
        let contested = findings.filter(|finding| finding.finding_type() == FindingType::Contested);
        all.entry(id).or_default().extend(contested.map(|finding| (finding.object, Relation::Contested)));
    }
    all
}

/// One edge of the graph, in the form that programs read.
#[derive(Serialize)]
struct EdgeLine {
    from: ObjectReference,
    #[serde(rename = "type")]
    edge_type: EdgeType,
    to: ObjectReference,
}

/// Every edge of the graph that starts at one of the tree's nodes.
fn write_edges(out: &mut dyn Write, index: &Index, nodes: &HashSet<ObjectId>) -> anyhow::Result<()> {
    for id in BTreeSet::from_iter(nodes) {
        let mut edges = Graph(index).children(id);
        edges.dedup_by(|a, b| a.to == b.to && a.relation.edge_type() == b.relation.edge_type());
        for Edge { from, to, relation } in edges {
            let [from, to] = [from, to].map(|id| report::reference(&id));
            terminal::json(out, &EdgeLine { from, edge_type: relation.edge_type(), to }, false)?;
        }
    }
    Ok(())
}

fn diagram(tree: &TreeOutput) -> Diagram {
    let mut diagram = Diagram::default();
    let mut stack = Vec::from_iter(tree.tops());
    stack.reverse();
    while let Some(node) = stack.pop() {
        let id = report::object_id(&node.object);
        let tone = match node.verdict {
            _ if !node.problems.is_empty() => Tone::Bad,
            Status::Finding(kind) if kind.is_problem() => Tone::Bad,
            Status::Finding(FindingType::Undetermined) | Status::Unknown | Status::Withheld => Tone::Unsure,
            Status::Finding(_) | Status::Ignored => Tone::Faded,
            _ => Tone::Plain,
        };
        if !node.repeated {
            let note = anstream::adapter::strip_str(&notes(node).join(", ")).to_string();
            diagram.node(&id, note.replace(['[', ']'], ""), tone);
        }
        for child in &node.children {
            let label = if child.relation == Some(Relation::Contested) { "contests" } else { "" };
            diagram.edge(&id, &report::object_id(&child.object), label.into());
        }
        stack.extend(node.children.iter().rev());
    }
    diagram
}

fn notes(node: &TreeNode) -> Vec<String> {
    let verdict = match (node.verdict, node.reason) {
        (Status::Finding(kind), Some(reason)) => Some(paint(style_of(kind), format!("{kind} {reason}"))),
        (Status::Finding(kind), None) => Some(paint(style_of(kind), kind)),
        (Status::Ignored, Some(reason)) => Some(paint(DIM, format!("Ignored {reason}"))),
        // What its place in the tree says already.
        (Status::Owned, _) if node.relation.is_some() => None,
        (Status::Absent | Status::Unmanaged, _) if node.membership.is_some() => None,
        (verdict, _) => Some(paint(DIM, verdict)),
    };
    let notes = [
        node.membership.map(|membership| format!("[{membership}]")),
        verdict,
        (node.relation == Some(Relation::InferredDependent)).then(|| paint(DIM, "(inferred)")),
        node.repeated.then(|| paint(DIM, "(see above)")),
        node.truncated.then(|| paint(DIM, "(more below; ask for its own tree)")),
    ];
    let problems =
        node.problems.iter().map(|(kind, count)| paint(style_of(FindingType::Orphaned), format!("{count} {kind}")));
    notes.into_iter().flatten().chain(problems).collect()
}

fn drawing(node: &TreeNode) -> termtree::Tree<String> {
    let label =
        notes(node).into_iter().fold(report::object_id(&node.object).to_string(), |label, note| label + "  " + &note);
    termtree::Tree::new(label).with_leaves(node.children.iter().map(drawing))
}

fn write(out: &mut dyn Write, tree: &TreeOutput) -> io::Result<()> {
    for top in tree.tops() {
        write!(out, "{}", drawing(top))?;
    }
    if !tree.gaps.is_empty() || !tree.excluded_kinds.is_empty() {
        writeln!(out, "\n{}", paint(BOLD, "Not searched for dependents"))?;
    }
    if !tree.excluded_kinds.is_empty() {
        terminal::paragraph(out, "  ", 4, &format!("Excluded: {}", escaped(&tree.excluded_kinds.join(", "))))?;
    }
    write_gaps(out, &tree.gaps)
}
