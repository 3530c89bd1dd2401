//! The whole dependence graph of a run, and the rows that are counted from it.

use std::collections::{BTreeMap, BTreeSet};

pub type Node = usize;
pub type Rows = BTreeMap<[String; 3], u64>;

/// A node that depends on nothing.
pub const NOTHING: Node = 0;

#[derive(Default)]
struct Entry {
    statement: Option<String>,
    variable: Option<String>,
    depends_on: Vec<Node>,
    /// Flows stop here, as they do at a callee's context.
    is_slice_only: bool,
    /// No node has them from those that it depends on.
    sources: BTreeSet<String>,
}

pub struct Graph {
    nodes: Vec<Entry>,
    pub rows: Rows,
}

impl Graph {
    pub fn new() -> Self {
        Self { nodes: vec![Entry::default()], rows: Rows::new() }
    }

    fn add(&mut self, entry: Entry) -> Node {
        self.nodes.push(entry);
        self.nodes.len() - 1
    }

    pub fn instruction(&mut self, statement: &str, variable: Option<&str>, depends_on: Vec<Node>) -> Node {
        self.add(Entry {
            statement: Some(statement.into()),
            variable: variable.map(Into::into),
            depends_on,
            ..Entry::default()
        })
    }

    pub fn union(&mut self, depends_on: &[Node]) -> Node {
        self.add(Entry { depends_on: depends_on.into(), ..Entry::default() })
    }

    pub fn slice_of(&mut self, depends_on: &[Node]) -> Node {
        self.add(Entry { depends_on: depends_on.into(), is_slice_only: true, ..Entry::default() })
    }

    pub fn sources(&mut self, node: Node) -> &mut BTreeSet<String> {
        &mut self.nodes[node].sources
    }

    /// Gives `node` exactly the sources of the operands.
    pub fn with_sources_of(&mut self, node: Node, operands: impl IntoIterator<Item = Node>) -> Node {
        self.nodes[node].sources = operands.into_iter().flat_map(|it| &self.nodes[it].sources).cloned().collect();
        node
    }

    pub fn count(&mut self, profile: &str, from: &str, to: &str) {
        *self.rows.entry([profile.into(), from.into(), to.into()]).or_default() += 1;
    }

    fn reach(&self, from: Node, is_flow: bool) -> BTreeSet<String> {
        let (mut pending, mut seen, mut names) = (vec![from], vec![false; self.nodes.len()], BTreeSet::new());
        while let Some(node) = pending.pop() {
            let entry = &self.nodes[node];
            if !(std::mem::replace(&mut seen[node], true) || is_flow && entry.is_slice_only) {
                names.extend(if is_flow { &entry.variable } else { &entry.statement });
                pending.extend(&entry.depends_on);
            }
        }
        names.into_iter().cloned().collect()
    }

    pub fn action(&mut self, node: Node) {
        let statement = self.nodes[node].statement.clone().unwrap();
        self.reach(node, false).iter().for_each(|from| self.count("slicep", from, &statement));
        let sources = Vec::from_iter(self.sources(node).clone());
        if sources.len() > 1 {
            self.count("context", &sources.join(" + "), &statement);
        }
    }

    pub fn write(&mut self, node: Node, variable: &str) {
        self.reach(node, true).iter().for_each(|from| self.count("ifp", from, variable));
    }
}
