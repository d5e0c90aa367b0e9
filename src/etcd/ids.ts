/** IDs have 64 bits, so they are never JavaScript numbers. etcd3 uses decimal strings, and people read hexadecimal. */
import { z } from "zod";

export const toHex = (decimal: string): string => BigInt(decimal).toString(16);
export const toDecimal = (hex: string): string => BigInt(`0x${hex}`).toString();
export const id = z.string().transform(toHex);
