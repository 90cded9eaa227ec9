//! Strings share their bytes, and a program cannot tell.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use quakec_vm::{Pointer, Str};

use crate::harness::{Argument, Program};

const PLACES: usize = 6;

#[derive(Clone, Debug)]
enum Step {
    Make(String),
    Intern(String),
    InHeap(String),
    Null,
    Number(u32),
    Join(Vec<usize>),
    Cut(usize, usize, usize),
    Write(usize, u8),
    Collect,
}

fn step() -> impl Strategy<Value = Step> {
    let text = || {
        let letters = |most| vec(prop_oneof![9 => Just('a'), 1 => Just('b')], 0..most);
        prop_oneof![letters(3), letters(40)].prop_map(String::from_iter)
    };
    prop_oneof![
        1 => text().prop_map(Step::Make),
        1 => text().prop_map(Step::Intern),
        1 => text().prop_map(Step::InHeap),
        1 => Just(Step::Null),
        1 => (0..1_u32 << 24, 0..24).prop_map(|(bits, shift)| Step::Number(bits >> shift)),
        4 => vec(0..PLACES, 0..4).prop_map(Step::Join),
        3 => (0..PLACES, 0..20_usize, 0..50_usize).prop_map(|(from, at, n)| Step::Cut(from, at, n)),
        3 => (0..40_usize, prop_oneof![Just(0), Just(b'w')]).prop_map(|(at, b)| Step::Write(at, b)),
        1 => Just(Step::Collect),
    ]
}

/// A string, and the bytes that it must have.
#[derive(Clone, Default)]
struct Held {
    string: Str,
    bytes: Vec<u8>,
    is_temporary: bool,
}

impl Held {
    fn text(&self) -> &[u8] {
        self.bytes.split(|&byte| byte == 0).next().unwrap()
    }
}

/// What a place holds after a step.
fn take(program: &mut Program, held: &[Held], mut own: Held, step: Step) -> Held {
    let made = |string, bytes| Held { string, bytes, is_temporary: true };
    let fixed = |string, text: String| Held { string, bytes: text.into(), is_temporary: false };
    match step {
        Step::Make(text) => made(program.vm.new_string(&text).unwrap(), text.into()),
        Step::Intern(text) => fixed(program.vm.intern(&text).unwrap(), text),
        Step::InHeap(text) => {
            let block = program.vm.allocate(text.len() + 1).unwrap();
            program.vm.write_bytes(block, 0, text.as_bytes()).unwrap();
            fixed(Str::from_bits(block.to_bits()), text)
        }
        Step::Null => Held::default(),
        Step::Number(n) => made(program.get("ftos", &[&(n as f32)]), n.to_string().into()),
        Step::Join(places) => {
            let parts: Vec<_> =
                places.iter().map(|&at| &held[at].string as &dyn Argument).collect();
            let text = places.iter().flat_map(|&at| held[at].text()).copied();
            made(program.get("strcat", &parts), text.collect())
        }
        Step::Cut(from, start, length) => {
            let from = &held[from];
            let string =
                program.get("substring", &[&from.string, &(start as f32), &(length as f32)]);
            made(string, from.text().iter().skip(start).take(length).copied().collect())
        }
        Step::Write(offset, byte) if own.is_temporary => {
            let pointer = Pointer::from_bits(own.string.to_bits());
            program.vm.write_bytes(pointer, offset as i32, &[byte]).unwrap();
            own.bytes.resize(own.bytes.len().max(offset + 1), 0);
            own.bytes[offset] = byte;
            own
        }
        Step::Write(..) | Step::Collect => {
            program.vm.collect_strings();
            own
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 150, ..Config::default() })]

    #[test]
    fn each_string_keeps_its_own_text(steps in vec((0..PLACES, step()), 1..120)) {
        let (mut program, mut held) = (Program::new(), vec![Held::default(); PLACES]);
        let roots = program.vm.allocate(PLACES * 4).unwrap();
        for (place, step) in steps {
            held[place] = take(&mut program, &held, held[place].clone(), step);
            let bits = held[place].string.to_bits().to_le_bytes();
            program.vm.write_bytes(roots, place as i32 * 4, &bits).unwrap();
            for other in &held {
                prop_assert_eq!(&**program.vm.text(other.string), other.text());
                let is_same = program.vm.same_text(other.string, held[place].string);
                prop_assert_eq!(is_same, other.text() == held[place].text());
            }
        }
    }
}

#[test]
fn the_epoch_changes_only_when_text_that_is_relied_on_is_written() {
    let vm = &mut Program::new().vm;
    let [relied_on, other] = ["one", "two"].map(|text| vm.new_string(text).unwrap());
    let (constant, heap) = (Str::from_bits(1), Str::from_bits(vm.allocate(4).unwrap().to_bits()));
    let strings = [relied_on, constant, Str::NULL, heap, Str::from_bits(other.to_bits() + 1)];
    assert_eq!(strings.map(|string| vm.rely_on_text(string)), [true, true, true, false, false]);
    let changes = [other, heap, relied_on, constant].map(|string| {
        let epoch = vm.text_epoch();
        vm.write_bytes(Pointer::from_bits(string.to_bits()), 0, b"x").unwrap();
        assert!(!vm.rely_on_text(string));
        vm.text_epoch() != epoch
    });
    assert_eq!(changes, [false, false, true, true]);
}
