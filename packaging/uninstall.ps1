<#
.SYNOPSIS
Removes Pinleaf for this user.
.PARAMETER Purge
Also deletes the index and the settings. A folder named by PINLEAF_HOME is left alone.
#>
param([switch]$Purge)
$ErrorActionPreference = 'Stop'

$index = Join-Path $env:LOCALAPPDATA 'pinleaf'
$paths = @(
    Join-Path $env:LOCALAPPDATA 'Microsoft\WindowsApps\pinleaf.exe'
    Join-Path ([Environment]::GetFolderPath('Programs')) 'Pinleaf.lnk'
    Join-Path $env:LOCALAPPDATA 'Programs\Pinleaf'
)
if ($Purge) { $paths += $index }
foreach ($path in $paths) {
    if (Test-Path -LiteralPath $path) { Remove-Item -LiteralPath $path -Recurse -Force }
}
Remove-ItemProperty 'HKCU:\Software\Microsoft\Windows\CurrentVersion\Run' Pinleaf -ErrorAction SilentlyContinue

if ($Purge) { Write-Output "Pinleaf is removed, with the index and settings in $index." }
else { Write-Output "Pinleaf is removed. The index and settings stay in $index." }
Write-Output 'Downloaded models stay in the Hugging Face cache, which other programs share.'
