//! A program that declares every builtin of the library, and a short way to call them.

use quakec_vm::{
    Builtins, Cause, Config, Host, Progs, Result, Str, Type, Value, Variant, Vm, Warning, library,
};

#[derive(Default)]
pub(crate) struct Warnings(pub Vec<String>);

impl Host for Warnings {
    fn warn(&mut self, warning: Warning) {
        self.0.push(warning.mistake.to_string());
    }
}

pub(crate) struct Program {
    pub vm: Vm<Warnings>,
    pub warnings: Warnings,
}

/// A value, or text to make a string of.
pub(crate) trait Argument {
    fn words(&self, program: &mut Program) -> Variant;
}

macro_rules! arguments {
    ($($value:ty),*; $($text:ty),*) => {
        $(impl Argument for $value {
            fn words(&self, _: &mut Program) -> Variant {
                Variant::of(*self)
            }
        })*
        $(impl Argument for $text {
            fn words(&self, program: &mut Program) -> Variant {
                // Unlike a temporary string, this survives a collection at the start of the call.
                Variant::of(program.vm.intern(self).unwrap())
            }
        })*
    };
}

arguments!(f32, i32, glam::Vec3, quakec_vm::Pointer, quakec_vm::Entity, Str; &str, String);

pub(crate) type Arguments<'a> = &'a [&'a dyn Argument];

impl Program {
    pub(crate) fn new() -> Self {
        Self::with(&Config::default().max_entities(4))
    }

    pub(crate) fn with(config: &Config) -> Self {
        let mut table = Builtins::new();
        library::register(&mut table);
        let progs = Progs::parse(&assemble(&table)).unwrap();
        Self { vm: Vm::new(progs, table, config).unwrap(), warnings: Warnings::default() }
    }

    pub(crate) fn run(&mut self, name: &str, arguments: Arguments) -> Result<()> {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.words(self)).collect();
        let function = self.vm.function(name).unwrap();
        self.vm.call(&mut self.warnings, function, &arguments[..])
    }

    pub(crate) fn get<T: Value>(&mut self, name: &str, arguments: Arguments) -> T {
        self.run(name, arguments).unwrap();
        self.vm.returned()
    }

    pub(crate) fn float(&mut self, name: &str, arguments: Arguments) -> f32 {
        self.get(name, arguments)
    }

    /// The result's text, or `(null)`.
    pub(crate) fn text(&mut self, name: &str, arguments: Arguments) -> String {
        let string: Str = self.get(name, arguments);
        if string.is_null() { "(null)".into() } else { self.vm.text(string).to_string() }
    }

    /// What the call asked for too many of.
    pub(crate) fn limit(&mut self, name: &str, arguments: Arguments) -> &'static str {
        match self.run(name, arguments).unwrap_err().cause() {
            Cause::Limit { what, .. } => what,
            other => panic!("{name} failed with: {other}"),
        }
    }
}

/// Version 6 bytecode. Its one function with a body, `repeat`, calls `strtolower` on its argument
/// and adds 1 to `turns`, for ever.
fn assemble(table: &Builtins<Warnings>) -> Vec<u8> {
    const FIELDS: [(&str, Type); 6] = [
        ("health", Type::Float),
        ("angles", Type::Vector),
        ("message", Type::String),
        ("think", Type::Function),
        ("enemy", Type::Entity),
        ("count", Type::Int),
    ];
    let [callee, one, turns] = [28, 29, 30];
    let [add, call, goto] = [6, 52, 61];
    let statements: [[i16; 4]; 5] =
        [[0; 4], [call, callee, 0, 0], [add, turns, one, turns], [goto, -2, 0, 0], [0; 4]];

    let mut strings = vec![0];
    let mut name = |name: &str| {
        strings.extend(name.bytes().chain([0]));
        (strings.len() - name.len() - 1) as u32
    };
    let mut functions = vec![[0; 9], [1, 0, 0, 0, name("repeat"), 0, 0, 0, 0]];
    let mut globals = [0; 31];
    globals[one as usize] = 1_f32.to_bits();
    for builtin in table.iter() {
        if builtin.name() == "strtolower" {
            globals[callee as usize] = functions.len() as u32;
        }
        functions.push([0, 0, 0, 0, name(builtin.name()), 0, 0, 0, 0]);
    }
    let definitions = [[0, 0], [Type::Float.number() | (turns as u32) << 16, name("turns")]];
    let (mut fields, mut words) = (vec![[0, 0]], 0);
    for (field, kind) in FIELDS {
        fields.push([kind.number() | words << 16, name(field)]);
        words += kind.words();
    }

    let lumps: [(&[u8], usize); 6] = [
        (bytemuck::cast_slice(&statements), statements.len()),
        (bytemuck::cast_slice(&definitions), definitions.len()),
        (bytemuck::cast_slice(&fields), fields.len()),
        (bytemuck::cast_slice(&functions), functions.len()),
        (&strings, strings.len()),
        (bytemuck::cast_slice(&globals), globals.len()),
    ];
    let (mut header, mut body) = (vec![6, 5927], Vec::new());
    for (bytes, count) in lumps {
        header.extend([60 + body.len() as u32, count as u32]);
        body.extend_from_slice(bytes);
    }
    header.push(words);
    [bytemuck::cast_slice(&header), &body[..]].concat()
}
