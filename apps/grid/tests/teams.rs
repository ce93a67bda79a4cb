//! Groups of ranks, and transposes among them.

use maquette_grid::{Block, Decomposition, Label, Split, Transpose, World};

const LABEL: Label = Label { name: "team", network: None };

#[test]
fn teams_keep_their_messages_apart() {
    let found = World::threads(5, |world| {
        let (team, again) = (world.split(world.rank() % 2, LABEL), world.split(world.rank() % 2, LABEL));
        let (next, last) = ((team.rank() + 1) % team.size(), (team.rank() + team.size() - 1) % team.size());
        let sends = [team.send(next, 0, vec![world.rank() as u8]), again.send(next, 0, vec![9])];
        let late = again.wait(vec![again.receive(last, 0, vec![0])]);
        let early = team.wait(vec![team.receive(last, 0, vec![0])]);
        team.wait(sends.into());
        (team.rank(), team.count(world.rank() as u64), early[0][0], late[0][0])
    });
    assert_eq!(found, [(0, 6, 4, 9), (0, 4, 3, 9), (1, 6, 0, 9), (1, 4, 1, 9), (2, 6, 2, 9)]);
}

#[test]
fn a_transpose_gives_each_cell_to_its_new_owner_and_back() {
    let grid = |ranks, along| Decomposition::new([5, 3, 7], [true; 3], ranks, Split::Ranks(along)).unwrap();
    let (pencils, slabs) = (grid(6, [2, 3, 1]), grid(5, [1, 1, 5]));
    let first = Vec::from_iter((0..6).map(|rank| pencils.block(rank)));
    let second = Vec::from_iter((0..5).map(|rank| slabs.block(rank)).chain([Block { start: [0; 3], size: [0; 3] }]));
    let numbers = |block: Block<3>| {
        let starts = block.rows().map(|row| 2 * slabs.index(row));
        Vec::from_iter(starts.flat_map(|start| start..start + 2 * block.size[0]).map(|number| number as f64))
    };
    World::threads(6, |world| {
        let (mut transpose, mut values) = (Transpose::new(world, &first, &second, 2), numbers(first[world.rank()]));
        transpose.forward(&mut values);
        assert_eq!(values, numbers(second[world.rank()]));
        transpose.back(&mut values);
        assert_eq!(values, numbers(first[world.rank()]));
    });
}
