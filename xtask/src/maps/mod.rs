//! The project's own maps, written as BSP29 with no map compiler.

mod bsp;
mod grid;
mod plan;
mod sight;
mod tree;

pub use grid::grids;
use plan::Plan;

use crate::generated::Files;

/// The demo's levels. [`Plan`] explains the signs.
const DEMO: [Plan; 2] = [
    Plan {
        name: "atrium",
        title: "The Atrium",
        next: Some("vault"),
        tiles: &[
            "####################",
            "#T.....#######....T#",
            "#..W...........W...#",
            "#.f...E.....E...e..#",
            "#......#######.....#",
            "##..############..##",
            "##E.############E.##",
            "##..############..##",
            "#......#######.....#",
            "#..W...#######.W...#",
            "#.a.E...b.####.....#",
            "#.........#####..###",
            "#T.....#..W......###",
            "########c..E....d###",
            "####################",
        ],
    },
    Plan {
        name: "vault",
        title: "The Vault",
        next: None,
        tiles: &[
            "######################",
            "#T..W..#######..W...T#",
            "#....................#",
            "#.e..E....W....E...d.#",
            "#......#######.......#",
            "##..##############..##",
            "##E.###T..W.T#####.E##",
            "##..###......#####..##",
            "##..#####..#######..##",
            "#.....###..#####.....#",
            "#..W.............W...#",
            "#.a.E.....b..E.....c.#",
            "#T....##########....T#",
            "######################",
        ],
    },
];

pub fn demo() -> Files {
    DEMO.iter().map(|plan| (format!("maps/{}.bsp", plan.name), plan.compile())).collect()
}
