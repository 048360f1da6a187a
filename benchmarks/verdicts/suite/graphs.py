"""Twenty calls of networkx, each of a different algorithm."""

from __future__ import annotations

import importlib
from collections.abc import Callable


def calls() -> dict[str, Callable[[], object]]:
    nx = importlib.import_module("networkx")
    small, medium, large = (nx.connected_watts_strogatz_graph(nodes, 6, 0.2, seed=1) for nodes in (40, 200, 1000))
    for number, (_, _, attributes) in enumerate(large.edges(data=True)):
        attributes.update(weight=1 + number * 7 % 13, capacity=1 + number * 5 % 11)
    directed = nx.gnp_random_graph(400, 0.01, seed=2, directed=True)
    acyclic = nx.DiGraph((start, end) for start, end in directed.edges if start < end)
    network = large.subgraph(range(150)).copy()
    grid, text = nx.grid_2d_graph(10, 10), list(nx.generate_gml(small))
    return {
        "dijkstra": lambda: nx.single_source_dijkstra(large, 0),
        "bellman_ford": lambda: nx.single_source_bellman_ford_path_length(large, 0),
        "betweenness": lambda: nx.betweenness_centrality(small),
        "closeness": lambda: nx.closeness_centrality(small),
        "clustering": lambda: nx.clustering(medium),
        "spanning_tree": lambda: nx.minimum_spanning_tree(network),
        "maximum_flow": lambda: nx.maximum_flow_value(network, 1, 75),
        "matching": lambda: nx.max_weight_matching(small),
        "colouring": lambda: nx.greedy_color(large),
        "cliques": lambda: list(nx.find_cliques(medium)),
        "cores": lambda: nx.core_number(large),
        "strong_components": lambda: list(nx.strongly_connected_components(directed)),
        "articulation_points": lambda: list(nx.articulation_points(large)),
        "longest_path": lambda: nx.dag_longest_path(acyclic),
        "planarity": lambda: nx.check_planarity(grid),
        "isomorphism": lambda: nx.is_isomorphic(small, small),
        "communities": lambda: nx.community.louvain_communities(small, seed=3),
        "graph_hash": lambda: nx.weisfeiler_lehman_graph_hash(medium),
        "parse_gml": lambda: nx.parse_gml(text),
        "generator": lambda: nx.barabasi_albert_graph(500, 3, seed=4),
    }
