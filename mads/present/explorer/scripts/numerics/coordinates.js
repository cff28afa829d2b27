// The coordinate in which a variable is stepped: its value in its own unit, or a logarithm beside an invariant end.

export class Coordinate {
  /** `ends` are all the values at which the change vanishes. Those next to the value `near` get a logarithm. */
  constructor(unit, ends, near) {
    const usable = near === undefined || ends.includes(near) ? [] : ends;
    this.unit = unit;
    this.low = Math.max(...usable.filter((end) => end < near));
    this.high = Math.min(...usable.filter((end) => end > near));
    this.otherEnds = ends.filter((end) => end !== this.low && end !== this.high);
    [this.hasLow, this.hasHigh] = [this.low, this.high].map(Number.isFinite);
    this.logarithmic = this.hasLow || this.hasHigh;
  }

  value(u) {
    const { low, high, unit } = this;
    if (this.hasLow && this.hasHigh) {
      const gap = (high - low) / (1 + Math.exp(Math.abs(u)));
      return u < 0 ? low + gap : high - gap;
    }
    if (this.hasLow) return low + unit * Math.exp(u);
    return this.hasHigh ? high - unit * Math.exp(u) : unit * u;
  }

  of(value) {
    const { low, high, unit } = this;
    if (this.hasLow && this.hasHigh) return Math.log((value - low) / (high - value));
    return this.logarithmic ? Math.log((this.hasLow ? value - low : high - value) / unit) : value / unit;
  }

  /** du/dt. The variable's change is its `growth` times (value - end) for each end. */
  velocity(growth, value) {
    const rest = this.otherEnds.reduce((product, end) => product * (value - end), growth);
    if (this.hasLow && this.hasHigh) return rest * (this.low - this.high);
    return this.logarithmic ? rest : rest / this.unit;
  }
}
