//! Small models. Each has a root that moves 8 units along x a pose, and a hand 2 units above it.

macro_rules! bytes {
    ($($part:expr),* $(,)?) => { [$(&$part[..]),*].concat() };
}

pub(crate) fn ints(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn shorts(values: &[i16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn big(mut words: Vec<u8>) -> Vec<u8> {
    words.chunks_mut(4).for_each(<[u8]>::reverse);
    words
}

fn name(text: &str, size: usize) -> Vec<u8> {
    format!("{text:\0<size$}").into_bytes()
}

pub(crate) fn with(mut bytes: Vec<u8>, at: usize, value: i32) -> Vec<u8> {
    bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
    bytes
}

/// The parts that follow a header.
struct Body(usize, Vec<u8>);

impl Body {
    fn add(&mut self, part: Vec<u8>) -> i32 {
        let offset = self.0 + self.1.len();
        self.1.extend(part);
        offset as i32
    }

    fn after(self, mut header: Vec<u8>) -> Vec<u8> {
        header.resize(self.0, 0);
        bytes![header, self.1]
    }
}

const BOX: [f32; 6] = [-1.0, -2.0, -3.0, 4.0, 5.0, 6.0];

fn matrices(pose: u8) -> Vec<u8> {
    let at = |x, z| floats(&[1.0, 0.0, 0.0, x, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, z]);
    big(bytes![at(f32::from(pose) * 8.0, 0.0), at(0.0, 2.0)])
}

pub(crate) fn zym() -> Vec<u8> {
    let mut body = Body(140, vec![]);
    let scene = |label, flags, first| {
        bytes![name(label, 60), big(floats(&[2.0])), big(ints(&[flags, first, 2]))]
    };
    let scenes = body.add(bytes![scene("walk", 0, 0), scene("fall", 1, 1)]);
    let bones = body.add(bytes![name("root", 36), ints(&[-1]), name("hand", 40)]);
    let poses = body.add([0, 1, 2].map(matrices).concat());
    let counts = ints(&[0, 0, 0, 0, 2, 2, scenes, 152, poses, 288, bones]);
    body.after(bytes![b"ZYMOTICMODEL", big(bytes![ints(&[1, 0]), floats(&BOX), counts])])
}

pub(crate) fn dpm() -> Vec<u8> {
    let mut body = Body(80, vec![]);
    let bones = body.add(bytes![name("root", 32), ints(&[-1, 0]), name("hand", 40)]);
    let frames = [0, 1, 2].map(|pose| {
        bytes![name(&format!("step{pose}"), 64), big(ints(&[body.add(matrices(pose))]))]
    });
    let counts = ints(&[0, 0, 2, 0, 3, bones, 0, body.add(frames.concat())]);
    body.after(bytes![b"DARKPLACESMODEL\0", big(bytes![ints(&[2, 0]), floats(&BOX), counts])])
}

/// Its one vertex rises to `top`, and its hand is turned a quarter about z.
pub(crate) fn md3(top: i16) -> Vec<u8> {
    let mut body = Body(108, vec![]);
    let tag =
        |x| bytes![name("hand", 64), floats(&[x, 0., 2., 0., 3., 0., -1., 0., 0., 0., 0., 1.])];
    let tags = body.add([0.0, 8.0, 16.0].map(tag).concat());
    let vertices = shorts(&[64, 0, -32, 0, 0, 128, 0, 0, 0, 0, top * 64, 0]);
    let surface =
        body.add(bytes![name("IDP3", 72), ints(&[3, 0, 1, 0, 0, 0, 0, 108, 132]), vertices]);
    body.after(bytes![b"IDP3", ints(&[15]), [0; 64], ints(&[0, 3, 1, 1, 0, 0, tags, surface])])
}

/// Its root also doubles in width each pose. The second animation starts past the last pose.
pub(crate) fn iqm(version: i32) -> Vec<u8> {
    let mut body = Body(124, vec![]);
    let numbers = |x: f32, z, w: f32, scale| {
        let w = [w];
        floats(&bytes![[x, 0.0, z, 0.0, 0.0, 0.0], w[..version as usize - 1], [scale; 3]])
    };
    let text = body.add(b"\0root\0hand\0walk\0lost\0FTE_EVENT\0step\0".to_vec());
    let (root, hand) = (numbers(0.0, 0.0, 1.0, 1.0), numbers(0.0, 2.0, 1.0, 1.0));
    let joints =
        body.add(bytes![ints(&[1, -1]), numbers(-5.0, 0.0, 1.0, 1.0), ints(&[6, 0]), hand]);
    let (x_and_width, steps) = (1 | 32 << version, numbers(4.0, 0.0, 0.0, 1.0));
    let poses = body.add(bytes![ints(&[-1, x_and_width]), root, steps, ints(&[0, 0]), hand, steps]);
    let animations =
        body.add(bytes![ints(&[11, 0, 2]), floats(&[2.0]), ints(&[1, 16, 9, 9, 0, 0])]);
    let frames = body.add(shorts(&[0, 0, 2, 1, 4, 3]));
    let bounds = body.add(bytes![floats(&BOX), [0; 8], [0; 64]]);
    let event = |time, code| bytes![ints(&[0]), floats(&[time]), ints(&[code, 31])];
    let events = body.add(bytes![event(0.75, 2), event(0.25, 1)]);
    let second = body.add(ints(&[21, 32, events, 0]));
    let first = body.add(ints(&[1, 0, 0, second]));
    let start = [version, first + 16, 0, 36, text, 0, 0, 0, 0, 0, 0, 0, 0];
    let rest = [2, joints, 2, poses, 2, animations, 3, 2, frames, bounds, 0, 0, 2, first];
    body.after(bytes![b"INTERQUAKEMODEL\0", ints(&start), ints(&rest)])
}

/// For each blend, a track of the root's x: 0, the value given, and that again.
fn tracks(blends: &[i16]) -> Vec<u8> {
    let entries = (0..blends.len() as i16)
        .map(|blend| bytes![shorts(&[(blends.len() as i16 - blend) * 24 + blend * 10]), [0; 22]]);
    let runs = blends.iter().map(|&x| bytes![[1, 1], shorts(&[0]), [1, 2], shorts(&[x, 0])]);
    entries.chain(runs).collect::<Vec<_>>().concat()
}

pub(crate) fn studio_group() -> Vec<u8> {
    bytes![b"IDSQ", ints(&[10]), [0; 68], tracks(&[-1])]
}

/// Every track of its `bones` is the same `runs` runs, and so is every one of its `sequences`.
pub(crate) fn studio_of_shared_runs(bones: i16, runs: i32, sequences: i32) -> Vec<u8> {
    let mut body = Body(244, vec![]);
    let skeleton = body.add(bytes![[0; 32], [0xff; 4], [0; 76]].repeat(bones as usize));
    let groups = body.add(vec![0; 104]);
    let entries: Vec<_> = (0..bones).flat_map(|bone| [(bones - bone) * 12; 6]).collect();
    let tracks = body.add(bytes![shorts(&entries), [0, 1].repeat(runs as usize)]);
    let sequence = bytes![[0; 56], ints(&[runs]), [0; 60], ints(&[1, tracks]), [0; 48]];
    let all = body.add(sequence.repeat(sequences as usize));
    let tables = ints(&[bones.into(), skeleton, 0, 0, 0, 0, sequences, all, 1, groups]);
    body.after(bytes![b"IDST", ints(&[10]), [0; 132], tables])
}

/// Its controller turns the hand about z, and its last sequence is in `group.mdl`.
pub(crate) fn studio() -> Vec<u8> {
    let mut body = Body(244, vec![]);
    let bone = |label, parent, controller, z| {
        let numbers = floats(&[0.0, 0.0, z, 0.0, 0.0, 0.0, 8.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
        bytes![name(label, 32), ints(&[parent, 0, -1, -1, -1, -1, -1, controller]), numbers]
    };
    let bones = body.add(bytes![bone("root", -1, -1, 0.0), bone("hand", 0, 0, 2.0)]);
    let controllers = body.add(bytes![ints(&[1, 0x20]), floats(&[-90.0, 90.0]), ints(&[0, 3])]);
    let attachments = body.add(bytes![name("tip", 36), ints(&[1]), floats(&[1.0]), [0; 44]]);
    let hitboxes = body.add(bytes![ints(&[1, 7]), floats(&BOX)]);
    let groups = body.add(bytes![[0; 136], name("group.mdl", 72)]);
    let events = body.add(bytes![ints(&[1, 1004, 0]), name("step", 64)]);
    let [walk, aim, square] = [&[1][..], &[0, 4], &[0, 1, 2, 3]].map(|x| body.add(tracks(x)));
    let sequence = |label, loops, weight, blends, offset, group| {
        let counts = ints(&[loops, 5, weight, loops, events, 3]);
        let place = bytes![ints(&[blends, offset]), [0; 28], ints(&[group]), [0; 16]];
        bytes![name(label, 32), floats(&[2.0]), counts, [0; 60], place]
    };
    let sequences = body.add(bytes![
        sequence("walk", 1, 1, 1, walk, 0),
        sequence("aim", 0, 0, 2, aim, 0),
        sequence("look", 0, 9, 4, square, 0),
        sequence("back", 0, 0, 1, 76, 1),
    ]);
    let tables = ints(&[2, bones, 1, controllers, 1, hitboxes, 4, sequences, 2, groups]);
    body.after(bytes![b"IDST", ints(&[10]), [0; 132], tables, [0; 32], ints(&[1, attachments])])
}
