# shellcheck shell=bash disable=SC2034
# Where a per-user installation and its data lie. Sourced by install and uninstall.

if [ "$(uname -s)" = Darwin ]; then
    data=$HOME/Library/Application\ Support
    cache=$HOME/Library/Caches/pinleaf
    menu_entry=$HOME/Applications/Pinleaf.app
    login_entry=$HOME/Library/LaunchAgents/pinleaf.plist
else
    data=${XDG_DATA_HOME:-$HOME/.local/share}
    cache=${XDG_CACHE_HOME:-$HOME/.cache}/pinleaf
    menu_entry=$data/applications/pinleaf.desktop
    login_entry=${XDG_CONFIG_HOME:-$HOME/.config}/autostart/pinleaf.desktop
fi
program=$data/pinleaf-program
index=$data/pinleaf
icon=$data/icons/hicolor/scalable/apps/pinleaf.svg
link=$HOME/.local/bin/pinleaf
