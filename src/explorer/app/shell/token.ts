// The bearer token lives in this tab unless the user asks to be remembered.
const KEY = "headwater.token";

export const storedToken = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export function storeToken(token: string, remember: boolean) {
  forgetToken();
  (remember ? localStorage : sessionStorage).setItem(KEY, token);
}

export function forgetToken() {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}
