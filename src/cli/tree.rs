//! `tree`: a manager's members and each object's dependents, all the way down.

use std::{
    collections::HashSet,
    io::{self, Write},
};

use serde::Serialize;

use super::{
    explain::require_known,
    scan::table::write_gaps,
    target::{Options, Output},
    terminal::{self, BOLD, DIM, paint, style_of},
};
use crate::{
    api::{Gap, ObjectReference},
    index::Index,
    model::{FindingType, ObjectId, Settings},
    report,
    source::{KubeconfigArgs, once::Extent},
    verdict::{Graph, ObjectStatus, Relation, Status, headline, status},
};

/// Deeper than any real chain, and shallow enough for any JSON reader.
const MAX_DEPTH: usize = 40;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    object: ObjectReference,
    /// How its parent holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    relation: Option<Relation>,
    verdict: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    membership: Option<&'static str>,
    /// It is shown with its children elsewhere in the tree.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    repeated: bool,
    /// Its children lie too deep; ask for its own tree.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    children: Vec<Node>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tree {
    root: Node,
    /// Kinds that weren't searched for dependents.
    gaps: Vec<Gap>,
    excluded_kinds: Vec<String>,
}

pub async fn run(options: Options, settings: Settings, kubeconfig: KubeconfigArgs) -> anyhow::Result<()> {
    let mut inspection = options.input.open(settings, kubeconfig).await?;
    inspection.list(Extent::Everything, options.place.namespace.as_deref()).await?;
    let id = options.resolve(&inspection)?;
    let index = inspection.index;
    require_known(&index, &id)?;
    let tree = Tree {
        root: Walk::new(&index).node(&id, None, 0),
        gaps: index.gaps().iter().map(report::gap).collect(),
        excluded_kinds: index.excluded_kinds().map(ToString::to_string).collect(),
    };
    terminal::print(|out| match options.output {
        Output::Text => Ok(write(out, &tree)?),
        Output::Json => terminal::json(out, &tree, true),
    })
}

struct Walk<'a> {
    index: &'a Index,
    graph: Graph<'a>,
    seen: HashSet<ObjectId>,
}

impl<'a> Walk<'a> {
    fn new(index: &'a Index) -> Self {
        Self { index, graph: Graph::new(index), seen: HashSet::new() }
    }

    /// Recurses no deeper than `MAX_DEPTH`, and expands each object once.
    fn node(&mut self, id: &ObjectId, relation: Option<Relation>, depth: usize) -> Node {
        let (object, verdict_if_remote) = (report::reference(id), Status::Finding(FindingType::Remote));
        let mut node = Node {
            object,
            relation,
            verdict: verdict_if_remote,
            reason: None,
            membership: None,
            repeated: false,
            truncated: false,
            children: Vec::new(),
        };
        if relation == Some(Relation::RemoteMember) {
            return node;
        }
        let ObjectStatus { status, findings, .. } = status(self.index, id);
        (node.verdict, node.reason) = (status, findings.first().map(|(finding, _)| finding.reason.as_str()));
        node.membership = headline(self.index, id).and_then(|headline| headline.membership).map(Into::into);
        node.repeated = self.seen.contains(id);
        if !node.repeated {
            let children = self.graph.children(id, true);
            node.truncated = depth >= MAX_DEPTH && !children.is_empty();
            if !node.truncated {
                self.seen.insert(id.clone());
                node.children =
                    children.into_iter().map(|(child, relation)| self.node(child, Some(relation), depth + 1)).collect();
            }
        }
        node
    }
}

fn drawing(node: &Node) -> termtree::Tree<String> {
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
    let label = notes
        .into_iter()
        .flatten()
        .fold(report::object_id(&node.object).to_string(), |label, note| label + "  " + &note);
    termtree::Tree::new(label).with_leaves(node.children.iter().map(drawing))
}

fn write(out: &mut dyn Write, tree: &Tree) -> io::Result<()> {
    write!(out, "{}", drawing(&tree.root))?;
    if !tree.gaps.is_empty() || !tree.excluded_kinds.is_empty() {
        writeln!(out, "\n{}", paint(BOLD, "Not searched for dependents"))?;
    }
    if !tree.excluded_kinds.is_empty() {
        terminal::paragraph(
            out,
            "  ",
            4,
            &format!("Excluded: {}", crate::model::text::escaped(&tree.excluded_kinds.join(", "))),
        )?;
    }
    write_gaps(out, &tree.gaps)
}
