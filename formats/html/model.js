// The profile, from the JSON that write.c puts in the page:
//
//   report        what `profconv report --format=json` prints
//   weight        the name and unit of the measure that the flame graph counts
//   names         [full, brief] for each function; name number 0 stands for none
//   nodes         for each node of the call tree: how far back its parent is, and its name number.
//                 Node 0 is the root; any other without a name holds what was folded away
//   leastWeight, maxDepth   what decided that
//   points        for each group of contexts: node, weight, bytes, site, class, and the bits of two
//                 32-bit floats: lifetime in milliseconds, and access density
//   fractionBits  23, or fewer if those floats were rounded down to make fewer points
"use strict";

const CLASSES = [
  { key: "cold", text: "cold" },
  { key: "notcold", text: "not cold" },
  { key: "hot", text: "hot" },
  { key: "dropped", text: "dropped" },
];
const [COLD, NOT_COLD, HOT, DROPPED] = CLASSES.keys();
const classColour = (kind) => `var(--${CLASSES[kind].key})`;

function column(flat, width, offset, Type) {
  const values = new Type(flat.length / width);
  for (let i = 0; i < values.length; i++) values[i] = flat[i * width + offset];
  return values;
}

class Model {
  constructor(data) {
    this.data = data;
    this.isHeap = data.report.kind === "heap";
    this.parent = column(data.nodes, 2, 0, Uint32Array).map((back, node) => node - back);
    this.nameNumber = column(data.nodes, 2, 1, Uint32Array);
    const field = (offset, Type) => column(data.points, 7, offset, Type);
    this.points = {
      node: field(0, Uint32Array),
      weight: field(1, Float64Array),
      bytes: field(2, Float64Array),
      site: field(3, Uint32Array),
      givenClass: field(4, Uint8Array),
      lifetime: new Float32Array(field(5, Uint32Array).buffer),
      density: new Float32Array(field(6, Uint32Array).buffer),
    };
    this.pointClass = this.points.givenClass;
    this.keepsPoint = null;
    this.linkNodes();
    this.sum();
  }

  linkNodes() {
    const count = this.parent.length;
    this.depth = new Uint32Array(count);
    this.children = Array.from({ length: count }, () => []);
    for (let node = 1; node < count; node++) {
      this.depth[node] = this.depth[this.parent[node]] + 1;
      this.children[this.parent[node]].push(node);
    }
  }

  isFolded(node) {
    return node > 0 && this.nameNumber[node] === 0;
  }

  // [full, brief]
  name(node) {
    if (this.nameNumber[node]) return this.data.names[this.nameNumber[node] - 1];
    return node ? ["Smaller callees, folded together", "(folded)"] : ["all", "all"];
  }

  // As clang does, in 32-bit floats. Null restores the classes that the page was written with.
  classify(thresholds) {
    const { givenClass, lifetime, density } = this.points;
    const { use_hot_hints: useHot, hot_density: hotDensity } = this.data.report.thresholds;
    this.pointClass = !thresholds ? givenClass : givenClass.map((given, i) => {
      if (given === DROPPED) return DROPPED;
      if (density[i] < Math.fround(thresholds.density) &&
          lifetime[i] >= Math.fround(thresholds.lifetime * 1000)) return COLD;
      return useHot && density[i] > Math.fround(hotDensity) ? HOT : NOT_COLD;
    });
    this.sum();
  }

  // Narrows the call tree to the points that pass a test, or with null widens it again.
  narrow(keepsPoint) {
    this.keepsPoint = keepsPoint;
    this.sum();
  }

  // A test for the points whose stack has this function.
  pointsThrough(fullName) {
    const inside = new Uint8Array(this.parent.length);
    for (let node = 1; node < inside.length; node++)
      inside[node] = inside[this.parent[node]] || this.name(node)[0] === fullName;
    return (point) => inside[this.points.node[point]];
  }

  sum() {
    const kinds = CLASSES.length;
    const { node, weight, bytes, site } = this.points;
    const siteCount = this.isHeap ? this.data.report.sites.length : 0;
    this.classBytes = new Float64Array(kinds);
    this.siteSplits = new Float64Array((siteCount + 1) * kinds); // The last is all other sites.
    this.nodeSplits = new Float64Array(this.parent.length * kinds);
    this.weight = new Float64Array(this.parent.length);
    for (let i = 0; i < node.length; i++) {
      const kind = this.pointClass[i];
      this.classBytes[kind] += bytes[i];
      this.siteSplits[site[i] * kinds + kind] += bytes[i];
      if (this.keepsPoint && !this.keepsPoint(i)) continue;
      this.nodeSplits[node[i] * kinds + kind] += weight[i];
      this.weight[node[i]] += weight[i];
    }
    for (let child = this.parent.length - 1; child > 0; child--) {
      const parent = this.parent[child];
      this.weight[parent] += this.weight[child];
      for (let kind = 0; kind < kinds; kind++)
        this.nodeSplits[parent * kinds + kind] += this.nodeSplits[child * kinds + kind];
    }
  }

  // Amounts by class.
  nodeSplit(node) {
    return [...this.nodeSplits.subarray(node * CLASSES.length, (node + 1) * CLASSES.length)];
  }

  siteSplit(site) {
    return [...this.siteSplits.subarray(site * CLASSES.length, (site + 1) * CLASSES.length)];
  }

  // The children that have any weight, heaviest first.
  heavyChildren(node) {
    return this.children[node]
      .filter((child) => this.weight[child] > 0)
      .sort((a, b) => this.weight[b] - this.weight[a]);
  }
}
