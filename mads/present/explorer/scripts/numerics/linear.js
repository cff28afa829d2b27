// Linear equations and eigenvalues of small dense matrices, which are arrays of rows. A complex number is [re, im].

import { indices } from "./system.js";

/** A solution of A z = b by complete pivoting, and the rank of A. Pivots up to `negligible` count as 0. */
export function solve(matrix, right, negligible) {
  const size = right.length;
  const rows = matrix.map((row, i) => [...row, right[i]]);
  const columns = indices(size);
  let rank = 0;
  for (; rank < size; rank++) {
    let [largest, row, column] = [negligible, -1, -1];
    for (let i = rank; i < size; i++) {
      for (let j = rank; j < size; j++) {
        const magnitude = Math.abs(rows[i][columns[j]]);
        if (magnitude > largest) [largest, row, column] = [magnitude, i, j];
      }
    }
    if (row < 0) break;
    [rows[rank], rows[row]] = [rows[row], rows[rank]];
    [columns[rank], columns[column]] = [columns[column], columns[rank]];
    const pivot = rows[rank];
    for (const other of rows) {
      const factor = other === pivot ? 0 : other[columns[rank]] / pivot[columns[rank]];
      if (factor) for (let j = 0; j <= size; j++) other[j] -= factor * pivot[j];
    }
  }
  const solution = new Float64Array(size);
  for (let k = 0; k < rank; k++) solution[columns[k]] = rows[k][size] / rows[k][columns[k]];
  return { solution, rank };
}

/** By shifted QR steps on the Hessenberg form. Those that do not converge are NaN. */
export function eigenvalues(matrix) {
  const re = hessenberg(matrix);
  const im = re.map((row) => row.map(() => 0));
  const small = 1e-15 * Math.max(...re.map((row) => Math.hypot(...row)));
  const found = [];
  for (let last = re.length - 1, tries = 0; last >= 0; ) {
    let first = last;
    while (first > 0 && Math.hypot(re[first][first - 1], im[first][first - 1]) > small) first--;
    if (first === last || tries > 200) {
      found.push(first === last ? [re[last][last], im[last][last]] : [NaN, NaN]);
      [last, tries] = [last - 1, 0];
    } else {
      // An odd shift now and then breaks the cycles that symmetric games invite.
      const [a, b] = cornerEigenvalue(re, im, last);
      const nudge = ++tries % 10 ? 0 : Math.hypot(re[last][last - 1], im[last][last - 1]);
      qrStep(re, im, first, last, [a + nudge, b + nudge / 2]);
    }
  }
  return found;
}

function hessenberg(matrix) {
  const a = matrix.map((row) => [...row]);
  for (let j = 0; j < a.length - 2; j++) {
    for (let i = j + 2; i < a.length; i++) {
      if (!a[i][j]) continue;
      const length = Math.hypot(a[j + 1][j], a[i][j]);
      const [c, s] = [a[j + 1][j] / length, a[i][j] / length];
      const turned = (p, q) => [c * p + s * q, c * q - s * p];
      for (let k = 0; k < a.length; k++) [a[j + 1][k], a[i][k]] = turned(a[j + 1][k], a[i][k]);
      for (const row of a) [row[j + 1], row[i]] = turned(row[j + 1], row[i]);
    }
  }
  return a;
}

/** Wilkinson's shift: the eigenvalue of the last 2 x 2 corner that is nearer to its last entry. */
function cornerEigenvalue(re, im, last) {
  const entry = (i, j) => [re[last - i][last - j], im[last - i][last - j]];
  const times = ([a, b], [c, d]) => [a * c - b * d, a * d + b * c];
  const half = entry(1, 1).map((part, k) => (part - entry(0, 0)[k]) / 2);
  const [x, y] = times(half, half).map((part, k) => part + times(entry(0, 1), entry(1, 0))[k]);
  const [length, angle] = [Math.sqrt(Math.hypot(x, y)), Math.atan2(y, x) / 2];
  const root = [length * Math.cos(angle), length * Math.sin(angle)];
  const sign = half[0] * root[0] + half[1] * root[1] > 0 ? -1 : 1;
  return entry(0, 0).map((part, k) => part + half[k] + sign * root[k]);
}

/** H - shift = Q R becomes R Q + shift, in rows and columns `first` to `last`. */
function qrStep(re, im, first, last, shift) {
  const addToDiagonal = (sign) => {
    for (let k = first; k <= last; k++) {
      re[k][k] += sign * shift[0];
      im[k][k] += sign * shift[1];
    }
  };
  // The entries p = (i, j) and q = (k, l) become c p + s q and conj(c) q - conj(s) p.
  const turn = (i, j, k, l, cr, ci, sr, si) => {
    const pr = re[i][j],
      pi = im[i][j],
      qr = re[k][l],
      qi = im[k][l];
    re[i][j] = cr * pr - ci * pi + sr * qr - si * qi;
    im[i][j] = cr * pi + ci * pr + sr * qi + si * qr;
    re[k][l] = cr * qr + ci * qi - sr * pr - si * pi;
    im[k][l] = cr * qi - ci * qr - sr * pi + si * pr;
  };
  addToDiagonal(-1);
  const rotations = [];
  for (let k = first; k < last; k++) {
    const column = [re[k][k], im[k][k], re[k + 1][k], im[k + 1][k]];
    const [cr, ci, sr, si] = (rotations[k] = column.map((part) => part / Math.hypot(...column)));
    for (let j = k; j <= last; j++) turn(k, j, k + 1, j, cr, -ci, sr, -si);
  }
  for (let k = first; k < last; k++) for (let i = first; i <= k + 1; i++) turn(i, k, i, k + 1, ...rotations[k]);
  addToDiagonal(1);
}
