//! A program that takes something without end is stopped, and told what ran out and where.

use qs_runner::Input;

use crate::scene::Scene;

#[test]
fn each_limit_ends_the_level_with_its_name_and_a_stack_trace() {
    for (function, limit) in [
        ("one_string", "bytes in a string or block"),
        ("many_strings", "bytes of strings"),
        ("one_buffer", "bytes in string buffers and hash tables"),
        ("many_buffers", "string buffers"),
        ("one_table", "bytes in string buffers and hash tables"),
        ("heap", "bytes of heap"),
        ("entities", "entities"),
        ("files", "open files"),
        ("threads", "sleeping threads"),
        ("models", "precached models"),
    ] {
        let mut scene = Scene::new("greedy", 0);
        scene.step([Input::Console(format!("sv {function}").as_str().into())]);
        let error = scene.error();
        let (cause, stack) = error.split_once('\n').unwrap();
        assert!(cause.contains(limit), "{error}");
        assert!(stack.starts_with(&format!("  in {function} (")), "{error}");
        assert!(stack.contains("  in ConsoleCmd ("), "{error}");
    }
}
