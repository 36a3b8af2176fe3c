<#
.SYNOPSIS
Installs or upgrades Pinleaf for this user, with a Start menu entry.
.PARAMETER Source
A folder, a wheel or a git+URL. The default is this checkout.
#>
param([string]$Source = (Split-Path $PSScriptRoot))
$ErrorActionPreference = 'Stop'

function Invoke-Checked {
    $command, $arguments = $args
    & $command @arguments
    if ($LASTEXITCODE -ne 0) { throw "$command failed with exit code $LASTEXITCODE." }
}

if ($Source -notlike 'git+*') { $Source = (Resolve-Path -LiteralPath $Source).ProviderPath }
$program = Join-Path $env:LOCALAPPDATA 'Programs\Pinleaf'
$python = Join-Path $program 'Scripts\python.exe'
$env:UV_SYSTEM_CERTS = '1'

if (-not (Get-Command uv -ErrorAction SilentlyContinue)) {
    Invoke-Checked winget install --exact --id astral-sh.uv --accept-source-agreements --accept-package-agreements
    $env:Path += ';' + [Environment]::GetEnvironmentVariable('Path', 'User')
}
if (-not (Test-Path -LiteralPath $python)) {
    $project = Get-Content -Raw -LiteralPath (Join-Path (Split-Path $PSScriptRoot) 'pyproject.toml')
    $versions = [regex]::Match($project, 'requires-python = "(.*)"').Groups[1].Value
    Invoke-Checked uv venv --no-project --allow-existing --python $versions $program
}
Copy-Item -LiteralPath (Join-Path $PSScriptRoot 'uninstall.ps1') -Destination $program

# On Windows, PyPI's torch is the CPU build, and it is the CUDA build that comes from elsewhere.
$install = 'pip', 'install', '--directory', $PSScriptRoot, '--python', $python, '--compile-bytecode', '--constraints', 'constraints.txt', '--excludes', 'unused.txt'
if (Get-Command nvidia-smi -ErrorAction SilentlyContinue) {
    & uv @install --no-deps --torch-backend auto torch torchvision
    if ($LASTEXITCODE -ne 0) { Write-Warning 'The CUDA build of torch is out of reach. Taking the CPU build.' }
}
Invoke-Checked uv @install --reinstall-package pinleaf $Source

Invoke-Checked (Join-Path $program 'Scripts\pinleaf.exe') menu-entry

# This folder is on every user's PATH, so the PATH itself needs no change.
$command = Join-Path $env:LOCALAPPDATA 'Microsoft\WindowsApps\pinleaf.exe'
Copy-Item -LiteralPath (Join-Path $program 'Scripts\pinleaf.exe') -Destination $command
Write-Output "Pinleaf is installed. To remove it, run $(Join-Path $program 'uninstall.ps1')"
