"""Where the genes, outlines and edges of a power graph go. The same graph always gets the same layout.

Lengths are in radii of an ordinary gene. Power nodes are packed from the inside out; the outermost ones are then
spread by stress majorisation, and each edge takes the bend that crosses least.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import shortest_path

from prognos_core.stats.networks.convex import AXES, DIRECTIONS, beside, depth, honeycomb, middle, opposite, reach, wrap
from prognos_core.stats.networks.power_graph import ROOT, PowerGraph

ASPECT = 1.65
_PITCH, _PADDING, _GAP = 2.3, 0.4, 0.5
_STARTS, _FEW = 10, 15
_BENDS = np.array([0.08, -0.08, 0.2, -0.2, 0.34, -0.34, 0.5, -0.5, 0.7, -0.7])


@dataclass(frozen=True, eq=False)
class Layout:
    """`centres` and `outlines` have a row per node; `routes` has the points along each power edge but the loops."""

    centres: np.ndarray
    outlines: np.ndarray
    routes: dict[tuple[int, int], np.ndarray]


class _Packing:
    """Each node's shape about its own centre, and that centre relative to its parent's."""

    def __init__(self, graph: PowerGraph, radius: np.ndarray, height: np.ndarray, pull: np.ndarray) -> None:
        self.graph, self.radius = graph, radius
        self.shapes = np.zeros((len(graph.parent), len(DIRECTIONS), 2))
        self.shapes[: len(radius)] = radius[:, None, None] * DIRECTIONS
        self.offsets = np.zeros((len(graph.parent), 2))
        for module in graph.modules:
            children = graph.children[module]
            genes = sorted((c for c in children if c < len(radius) and radius[c] > 0), key=lambda c: height[c])
            self._pack(module, [child for child in children if child in graph.modules], genes, pull)

    def _pack(self, module: int, blocks: list[int], genes: list[int], pull: np.ndarray) -> None:
        sizes = sorted(set(self.radius[genes]), reverse=True)
        grids = [[gene for gene in genes if self.radius[gene] == size] for size in sizes]
        # A few large genes are placed one by one, like power nodes; many of a size share a grid.
        blocks = blocks + [gene for grid in grids if len(grid) <= _FEW for gene in grid if self.radius[gene] > 1]
        size = reach(self.shapes[blocks]).mean(axis=1)
        grids = [grid for grid in grids if grid[0] not in blocks]
        room = np.sqrt((size**2).sum() + 1.46 * sum((self.radius[grid] ** 2).sum() for grid in grids))
        shown: list[int] = []
        for at in np.argsort(-size.round(6), kind="stable"):
            goal = pull[blocks[at]] * max(room - size[at], 0.5)
            self.offsets[blocks[at]] = beside(self.shapes[blocks[at]], self._placed(shown), goal, _GAP)
            shown.append(blocks[at])
        for grid in grids:
            scale = self.radius[grid[0]]
            places = scale * self._fill(len(grid), self._placed(shown) / scale, room / scale)
            # A gene with an edge of its own goes to the rim, on that edge's side.
            for gene in (gene for gene in grid if pull[gene].any()):
                outermost = (places @ pull[gene]).round(6).argmax()
                self.offsets[gene], places = places[outermost], np.delete(places, outermost, axis=0)
            self.offsets[[gene for gene in grid if not pull[gene].any()]] = places
            shown += grid
        outline = wrap(self._placed(shown), _PADDING)
        self.offsets[shown] -= middle(outline)
        self.shapes[module] = outline - middle(outline)

    def _placed(self, nodes: list[int]) -> np.ndarray:
        return self.shapes[nodes] + self.offsets[nodes, None]

    @staticmethod
    def _fill(count: int, placed: np.ndarray, room: float) -> np.ndarray:
        """The roundest patch of free grid points for genes of radius 1, from the bottom row up."""
        points = honeycomb(max(room, np.abs(placed).max(initial=0)) * 1.3 + 2 * _PITCH, _PITCH)
        points = points[(depth(points, reach(placed) + 1 + _GAP) <= 0).all(axis=0)]
        centres = np.array([[0, 0], [0.5, 0], [0.5, 0.2887], [0.25, 0.1]]) * _PITCH
        distance = np.hypot(*(points - centres[:, None]).T).T.round(6)
        patches = points[np.argsort(distance, axis=1, kind="stable")[:, :count]]
        patch = patches[0 if len(placed) else patches.var(axis=1).sum(axis=1).round(6).argmin()]
        return patch[np.lexsort(patch.round(6).T)]

    def centres(self) -> np.ndarray:
        centres = self.offsets.copy()
        for module in reversed(self.graph.modules):
            centres[self.graph.children[module]] += centres[module]
        return centres


def _distances(points: np.ndarray) -> np.ndarray:
    return np.maximum(np.abs(points[..., :, None] - points[..., None, :]), 1e-9)


def _crossings(points: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each arrangement, the pairs of straight edges that cross."""
    start, along = points[:, a, None], (points[:, b] - points[:, a])[..., None].conj()
    astride = ((points[:, None, a] - start) * along).imag * ((points[:, None, b] - start) * along).imag < -1e-9
    return (astride & astride.transpose(0, 2, 1)).sum(axis=(1, 2)) / 2


def _spread(size: np.ndarray, linked: np.ndarray, gap: float) -> np.ndarray:
    """Stress layouts from several fixed starts, each with its long axis level: (starts, shapes, 2)."""
    if len(size) == 1:
        return np.zeros((1, 1, 2))
    touching = size[:, None] + size + gap
    ideal = shortest_path(np.where(linked > 0, touching + gap, 0), directed=False)
    ideal = np.where(np.isfinite(ideal), ideal, np.maximum(touching, 0.6 * ideal[np.isfinite(ideal)].max()))
    weight = (1 - np.eye(len(size))) * (1 + 0.7 * linked) / np.maximum(ideal, 1e-9) ** 2
    inverse = np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight, hermitian=True)
    starts = int(np.clip(8000 / len(size) ** 2, 1, _STARTS))
    points = np.random.default_rng(0).normal(size=(starts, len(size), 2)) @ [1, 1j]
    for _ in range(80):
        push = weight * ideal / _distances(points) * (1 - np.eye(len(size)))
        points = (push.sum(axis=2) * points - (push * points[:, None, :]).sum(axis=2)) @ inverse
    points = points - np.average(points, axis=1, weights=size**2)[:, None]
    points *= np.exp(-0.5j * np.angle((size**2 * points**2).sum(axis=1)))[:, None]
    return np.stack([points.real, points.imag], axis=2)


def _settle(points: np.ndarray, shapes: np.ndarray, linked: np.ndarray, gap: np.ndarray) -> np.ndarray:
    """Draw shapes into a frame of the right proportions, while keeping each pair `gap` apart."""
    reaches = reach(shapes)
    size = reaches.mean(axis=1)
    a, b = np.triu_indices(len(points), 1)
    needed = reaches[a] + opposite(reaches[b]) + gap[a, b, None]
    farthest = needed.max(axis=1)
    share = (size[b] / (size[a] + size[b]))[:, None]
    half = np.sqrt(((size + gap.mean(axis=1) / 2) ** 2).sum() * np.pi / 0.62 / 4 * np.array([ASPECT, 1 / ASPECT]))
    inner = np.maximum(half - size[:, None], 0)
    points = points - middle(points)
    points = points * half / np.maximum((np.abs(points) + size[:, None]).max(axis=0), 1e-9)
    tied = np.flatnonzero(linked[a, b])
    strength = 0.15 * linked[a, b][tied] / max(linked.sum(axis=1).max(), 1)
    for step in range(200):
        if step < 160:
            # The frame is a rounded rectangle, which looks less stiff than a true one.
            beyond = ((points / np.maximum(inner, 1e-3)) ** 4).sum(axis=1, keepdims=True) ** 0.25
            points = points * (0.75 + 0.25 / np.maximum(beyond, 1))
        if step < 120:
            way = points[b[tied]] - points[a[tied]]
            slack = np.maximum((way @ AXES.T - needed[tied]).max(axis=1), 0)
            draw = way * (strength * slack / np.maximum(np.hypot(*way.T), 1e-9))[:, None]
            np.add.at(points, a[tied], draw * share[tied])
            np.add.at(points, b[tied], -draw * (1 - share[tied]))
        near = np.flatnonzero(np.hypot(*(points[b] - points[a]).T) < farthest)
        clear = (points[b[near]] - points[a[near]]) @ AXES.T - needed[near]
        push = np.maximum(-clear.max(axis=1), 0)[:, None] * AXES[clear.argmax(axis=1)] * 0.8
        np.add.at(points, a[near], -push * share[near])
        np.add.at(points, b[near], push * (1 - share[near]))
    # Whatever overlap is left, moving all centres apart by one factor removes it.
    apart = (points[b] - points[a]) @ AXES.T
    factor = ((needed - gap[a, b, None] / 2) / np.maximum(apart, 1e-9)).min(axis=1)
    return points * factor.max(initial=1.0)


def _arrange(shapes: np.ndarray, linked: np.ndarray, gap: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Settle each start, and keep the one that is compact and has short edges that seldom cross."""
    settled = np.array([_settle(start, shapes, linked, gap) for start in starts])
    if len(settled) == 1:
        return settled[0]
    points, (a, b) = settled @ [1, 1j], np.nonzero(np.triu(linked))
    width = (np.ptp((settled[:, :, None] + shapes).reshape(len(settled), -1, 2), axis=1) * [1, ASPECT]).max(axis=1)
    length = np.abs(points[:, a] - points[:, b]) @ linked[a, b] + 1
    return settled[(width**1.5 * length * (_crossings(points, a, b) + 3) ** 0.2).astype(np.float32).argmin()]


def _pull(graph: PowerGraph, centres: np.ndarray) -> np.ndarray:
    """For each node, the way that its edges and those of its contents leave its parent."""
    pull, count = np.zeros_like(centres), np.zeros(len(centres))
    for a, b in graph.edges:
        for here, there in ((a, b), (b, a)):
            for node in set(graph.lineage(here)[:-1]) - set(graph.lineage(there)):
                way = centres[there] - centres[graph.parent[node]]
                pull[node] += way / max(float(np.hypot(*way)), 1e-9)
                count[node] += 1
    return pull / np.maximum(np.hypot(*pull.T), 0.3 * count + 1e-9)[:, None]


def _routes(graph: PowerGraph, centres: np.ndarray, outlines: np.ndarray, shown: np.ndarray, avoid: np.ndarray) -> dict:
    reaches, routes = reach(outlines), {}
    along = np.linspace(0, 1, 33)[:, None]
    solid = np.array([n for n in np.flatnonzero(shown) if n in graph.modules or graph.parent[n] == ROOT or avoid[n]])
    cost = np.array([8.0 if node < len(avoid) and avoid[node] else 1.0 for node in solid])
    low, high = outlines[solid].min(axis=1) - 1, outlines[solid].max(axis=1) + 1
    for a, b in graph.edges:
        if a == b:
            continue
        way = centres[b] - centres[a]
        control = (centres[a] + centres[b]) / 2 + _BENDS[:, None, None] * [-way[1], way[0]]
        curves = (1 - along) ** 2 * centres[a] + 2 * along * (1 - along) * control + along**2 * centres[b]
        points = curves.reshape(-1, 2)
        between = (depth(points, reaches[[a, b]]) < 0).all(axis=0)
        near = ((low < points.max(axis=0)) & (high > points.min(axis=0))).all(axis=1)
        over = cost[near] @ (depth(points, reaches[solid[near]]) > -0.6) * between
        steps = np.hypot(*np.gradient(curves, axis=1).T).T
        best = ((over + 0.6 * between).reshape(steps.shape) * steps).sum(axis=1).round(4).argmin()
        fine = np.linspace(0, 1, 400)[:, None]
        curve = (1 - fine) ** 2 * centres[a] + 2 * fine * (1 - fine) * control[best] + fine**2 * centres[b]
        outside = np.flatnonzero((depth(curve, reaches[[a, b]]) < 0).all(axis=0))
        first, last = (outside[0] - 1, outside[-1] + 1) if len(outside) else (199, 200)
        routes[a, b] = curve[np.linspace(first, last, 25).round().astype(int)]
    return routes


def lay_out(graph: PowerGraph, radius: np.ndarray, height: np.ndarray, prominent: np.ndarray) -> Layout:
    """Arrays are per gene.

    Args:
        radius: 1 for an ordinary gene, and 0 to leave out one that has no edge of its own.
        height: Among the ordinary genes of a power node, those of greater height lie higher.
        prominent: Genes that get more room, and that edges go around.
    """
    roots = graph.children[ROOT]
    root_of = np.array([roots.index(graph.lineage(node)[-1]) for node in range(len(graph.parent))])
    linked = np.zeros((len(roots), len(roots)))
    for a, b in graph.edges:
        linked[root_of[a], root_of[b]] += (len(graph.members[a]) * len(graph.members[b])) ** 0.4
    linked = (linked + linked.T) * (1 - np.eye(len(roots)))
    packing = _Packing(graph, radius, height, np.zeros((len(graph.parent), 2)))
    size = reach(packing.shapes[roots]).mean(axis=1)
    unit = 0.085 * np.sqrt((size**2).sum()) + 0.5
    busy = np.bincount(root_of[: len(radius)], prominent, len(roots)) > 0
    gap = unit * (0.7 + 0.6 * (busy[:, None] * 1 + busy))
    points = _arrange(packing.shapes[roots], linked, gap, _spread(size, linked, unit))
    for _ in range(2):
        packing.offsets[roots] = points
        packing = _Packing(graph, radius, height, _pull(graph, packing.centres()))
        points = _settle(points, packing.shapes[roots], linked, gap)
    packing.offsets[roots] = points
    centres = packing.centres()
    outlines = packing.shapes + centres[:, None]
    shown = np.r_[radius > 0, np.ones(len(graph.modules), bool)]
    return Layout(centres, outlines, _routes(graph, centres, outlines, shown, prominent))
