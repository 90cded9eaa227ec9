//! JSON builtins. A tree is one block of the heap, and a program names a node by its address.

use super::conversion::to_long;
use super::limits::{build, examine};
use crate::text::check_size;
use crate::text::json::{self, Body, Document, Kind, MAX_NODES};
use crate::text::scan;
use crate::{Builtins, Machine, Pointer, Result, Str};

const NODE_BYTES: usize = 16;

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table
        .add(0, "json_parse", json_parse)
        .add(0, "json_free", super::memory::memfree)
        .add(0, "json_get_value_type", |machine: &mut Machine, node: Pointer| {
            Node::at(machine, node).map(|node| node.kind as i32)
        })
        .add(0, "json_get_integer", json_get_integer)
        .add(0, "json_get_float", json_get_float)
        .add(0, "json_get_string", |machine: &mut Machine, node: Pointer| {
            copy(machine, Node::at(machine, node)?.string())
        })
        .add(0, "json_get_name", |machine: &mut Machine, node: Pointer| {
            copy(machine, Node::at(machine, node)?.name)
        })
        .add(0, "json_get_length", |machine: &mut Machine, node: Pointer| {
            Node::at(machine, node).map(|node| node.child_count() as i32)
        })
        .add(0, "json_get_child_at_index", |machine: &mut Machine, node: Pointer, index: i32| {
            Node::at(machine, node).map(|node| node.child(index as u32))
        })
        .add(0, "json_find_object_child", json_find_object_child);
}

/// A node's four words. The program can overwrite them, so any bits must be safe.
struct Node {
    kind: u32,
    name: Str,
    /// A double; a string; or the first child's address and how many there are.
    body: [u32; 2],
}

impl Node {
    /// The null pointer reads as JSON's null.
    fn at(machine: &Machine, node: Pointer) -> Result<Self> {
        let mut words = [Kind::Null as u32, 0, 0, 0];
        if !node.is_null() {
            machine.read_bytes(node, 0, bytemuck::bytes_of_mut(&mut words))?;
        }
        Ok(Self { kind: words[0], name: Str::from_bits(words[1]), body: [words[2], words[3]] })
    }

    fn is(&self, kinds: &[Kind]) -> bool {
        kinds.iter().any(|&kind| kind as u32 == self.kind)
    }

    fn number(&self) -> Option<f64> {
        self.is(&[Kind::Number, Kind::True]).then(|| bytemuck::cast(self.body))
    }

    fn string(&self) -> Str {
        if self.is(&[Kind::String]) { Str::from_bits(self.body[0]) } else { Str::NULL }
    }

    fn child_count(&self) -> u32 {
        if self.is(&[Kind::Object, Kind::Array]) { self.body[1].min(MAX_NODES as u32) } else { 0 }
    }

    fn child(&self, index: u32) -> Option<Pointer> {
        let address = || self.body[0].wrapping_add(index * NODE_BYTES as u32);
        (index < self.child_count()).then(|| Pointer::from_bits(address()))
    }
}

/// Gives the root, or null if the text is not JSON.
fn json_parse(machine: &mut Machine, string: Str) -> Result<Pointer> {
    check_size(machine.text(string).len())?;
    let Some(Document { nodes, text }) = examine(machine, string, Document::parse)? else {
        return Ok(Pointer::NULL);
    };
    let node_bytes = nodes.len() * NODE_BYTES;
    machine.spend_bytes(node_bytes);
    let block = machine.allocate(node_bytes + text.len())?;
    let address = |offset: usize| block.to_bits() + offset as u32;
    let encode = |node: &json::Node| {
        let [first, second] = match node.body {
            Body::Number(number) => bytemuck::cast(number),
            Body::Text(start) => [address(node_bytes + start), 0],
            Body::Children { first, count } => [address(first * NODE_BYTES), count as u32],
        };
        [node.kind as u32, node.name.map_or(0, |start| address(node_bytes + start)), first, second]
    };
    let words: Vec<[u32; 4]> = nodes.iter().map(encode).collect();
    machine.write_bytes(block, 0, &[bytemuck::cast_slice(&words), &text[..]].concat())?;
    Ok(block)
}

/// A string that outlives the tree.
fn copy(machine: &mut Machine, string: Str) -> Result<Option<Str>> {
    let write = |machine: &Machine, out: &mut Vec<u8>| {
        out.extend_from_slice(machine.text(string));
        Ok(())
    };
    (!string.is_null()).then(|| build(machine, write)).transpose()
}

fn json_get_integer(machine: &mut Machine, node: Pointer) -> Result<i32> {
    let node = Node::at(machine, node)?;
    Ok(match node.number() {
        Some(number) => i32::try_from(to_long(number)).unwrap_or(i32::MIN),
        None => examine(machine, node.string(), |text| scan::parse_int(text)),
    })
}

fn json_get_float(machine: &mut Machine, node: Pointer) -> Result<f32> {
    let node = Node::at(machine, node)?;
    Ok(match node.number() {
        Some(number) => number as f32,
        None => examine(machine, node.string(), |text| scan::parse_float(text)),
    })
}

/// An array's children are named by their index.
fn json_find_object_child(machine: &mut Machine, parent: Pointer, name: Str) -> Result<Pointer> {
    let (parent, name) = (Node::at(machine, parent)?, machine.text(name));
    let (mut found, mut work) = (Pointer::NULL, name.len());
    for child in (0..).map_while(|index| parent.child(index)) {
        let other = machine.text(Node::at(machine, child)?.name);
        work += NODE_BYTES + other.len();
        // Only a tree that the program has overwritten has so much text in its names.
        check_size(work / 4)?;
        if other == name {
            found = child;
            break;
        }
    }
    machine.spend_bytes(work);
    Ok(found)
}
